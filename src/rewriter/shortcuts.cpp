#include "shortcuts.hpp"

#include "demand.hpp"

#include <shadow.hpp>

namespace carve::rewriter {
namespace {

using detail::catalog;
using detail::join;

// Sets %carve_test if the address is misaligned, or the `span` bytes from it leave its array.
void test_bounds(const workpiece& work, int at, std::uint32_t alignment, std::int64_t span) {
  emitter& out = work.out;
  out.line("and.b32 %carve_a, %carve_address, ", alignment - 1);
  out.line("setp.ne.u32 %carve_test, %carve_a, 0");
  const int id = work.traced.of_access(at).array;
  if (id == nothing) return;
  const array& within = work.function.variables[id].named;
  out.line("sub.s32 %carve_flag, ", within.is_dynamic ? "%carve_extent" : join(within.bytes), ", ",
           span - 1);
  out.line("max.s32 %carve_flag, %carve_flag, 0");
  out.line("sub.u32 %carve_a, %carve_address, %carve_begin");
  out.line("setp.ge.or.u32 %carve_test, %carve_a, %carve_flag, %carve_test");
}

std::uint32_t shape_of(const workpiece& work) {
  return work.nearby & (catalog::has_small_copies | catalog::has_bulk | catalog::has_arena |
                        catalog::has_narrow | catalog::has_peers);
}

const char* hook_for(const workpiece& work, const access_run& run) {
  if (work.function.steps[run.first].op.kind == checker::write)
    return run.count == 1 ? "carve_store_beside_bulk_copies" : "carve_stores_beside_bulk_copies";
  if (has_only_bulk_copies(work)) return "carve_read_after_bulk_copies";
  if (shape_of(work) != catalog::has_small_copies) return "carve_read_after_any_copies";
  return run.count == 1 ? "carve_read_after_wide_copy" : "carve_read_after_wide_copies";
}

}  // namespace

void skip_if_written(const workpiece& work, int at, std::uint32_t bytes) {
  if (work.traced.of_access(at).array == nothing) return;
  emitter& out = work.out;
  test_bounds(work, at, bytes, bytes);
  out.line("shr.u32 %carve_a, %carve_address, 5");
  out.line("and.b32 %carve_a, %carve_a, ", sizeof(checker::shadow::written_words) - 4);
  out.line("cvt.u64.u32 %carve_wide, %carve_a;\nadd.s64 %carve_wide, %carve_wide, %carve_block");
  out.line("ld.global.u32 %carve_a, [%carve_wide+", offsetof(checker::shadow, written_words), "]");
  out.line("shr.u32 %carve_b, %carve_address, 2;\nshf.r.wrap.b32 %carve_a, %carve_a, 0, %carve_b");
  out.line("not.b32 %carve_a, %carve_a;\nand.b32 %carve_a, %carve_a, ", low_bits((bytes + 3) / 4));
  out.line("setp.ne.or.u32 %carve_test, %carve_a, 0, %carve_test");
  out.only_if("%carve_test");
}

bool has_only_bulk_copies(const workpiece& work) {
  return (shape_of(work) & ~catalog::has_narrow) == catalog::has_bulk;
}

void call_if_in_bounds(const workpiece& work, int at, std::uint32_t bytes, std::int64_t span,
                       const std::string& verdict, const char* hook, const std::string& arguments) {
  emitter& out = work.out;
  test_bounds(work, at, bytes, span + bytes);
  out.line("not.pred %carve_test, %carve_test");
  if (out.is_conditional()) out.line("and.pred %carve_test, %carve_test, %carve_on");
  out.call_if("%carve_test", verdict, hook,
              join(emitter::handle, ", %carve_thread, %carve_address, ", arguments));
}

void check_run_quickly(const workpiece& work, const quick_run& quick) {
  const access_run& run = quick.run;
  const std::int64_t span = run.stride * static_cast<std::int64_t>(run.count - 1);
  call_if_in_bounds(work, run.first, quick.bytes, span, run.verdict, hook_for(work, run),
                    join(span, ", ", run.stride, ", ", quick.bytes, ", ", quick.blank.who, ", ",
                         quick.blank.when, ", ", +quick.may_race));
}

}  // namespace carve::rewriter
