#include "synchronisation.hpp"

namespace carve::rewriter {

using detail::join;
using ptx::spell;

namespace {

// The barrier itself. Where a wait on an mbarrier may hang, its report says who stands here.
void stand_at(const workpiece& work, int at, bool waits) {
  const bool tells = waits && work.may_have(detail::catalog::has_mbarriers);
  if (tells) work.out.call("carve_stand_at", work.catalog.site(work.places[at], "barrier") + 1);
  work.out.text += ptx::write(work.function.body[at]);
  if (tells && work.function.steps[at].op.does != action::block_barrier)
    work.out.call("carve_stand_at", 0);
}

}  // namespace

void check_mask(const workpiece& work, int at) {
  const flow& function = work.function;
  const ptx::statement& one = function.body[at];
  const ptx::tokens mask = one.operand(std::max<std::size_t>(one.operands.size(), 1) - 1);
  const int definition = function.only_definition(function.variable_in(mask));
  const bool is_moved = definition != nothing && function.body[definition].opcode == "mov";
  const auto constant = ptx::integer(is_moved ? function.body[definition].operand(1) : mask);
  if (constant && static_cast<std::int32_t>(*constant) == -1) return;
  work.out.begin(at);
  work.out.line("mov.u32 %carve_a, %lanemask_eq;\nand.b32 %carve_a, %carve_a, ", spell(mask));
  work.out.line("setp.eq.u32 %carve_test, %carve_a, 0");
  work.out.only_if("%carve_test");
  const std::string name = one.opcode == "bar" ? "warp barrier" : family(one);
  work.out.call("carve_refuse", +checker::sighting::lane_not_in_mask,
                work.catalog.site(work.places[at], name), spell(mask));
}

// The checker splits warps, so the kernel's own masks need what detail::active_lanes() does.
void rewrite_active_mask(const workpiece& work, int at) {
  const ptx::statement& one = work.function.body[at];
  const std::string mask = spell(one.operand(0));
  work.out.text += ptx::write(one);
  work.out.line("mov.u32 %carve_a, %lanemask_eq");
  work.out.line(one.guard.empty() ? "" : join("@", spell(one.guard), " "), "or.b32 ", mask, ", ",
                mask, ", %carve_a");
}

void rewrite_block_barrier(const workpiece& work, int at) {
  const ptx::statement& one = work.function.body[at];
  // Only barrier.sync may be met from different instructions.
  const bool is_aligned = one.opcode == "bar" || one.has(".aligned");
  if (is_aligned && (work.barriers == nullptr || work.barriers->may_diverge(at)))
    work.hook(at, "carve_arrive_at_block_barrier", work.catalog.site(work.places[at], "barrier"));
  work.out.begin(at);
  stand_at(work, at, true);
  work.out.call("carve_pass_block_barrier",
                +(work.barriers != nullptr && !work.is_beside_copies() &&
                  work.barriers->precedes_lone_access(at)));
}

void rewrite_named_barrier(const workpiece& work, int at) {
  const ptx::statement& one = work.function.body[at];
  const std::size_t id = one.has(".red") ? 1 : 0;
  work.hook(at, "carve_warp_barrier", whole_warp);
  work.out.call_for(
      "%carve_flag", "carve_arrive_at_named_barrier",
      join(emitter::handle, ", ", spell(one.operand(id)), ", ", spell(one.operand(id + 1))));
  stand_at(work, at, !one.has(".arrive"));
  if (!one.has(".arrive")) work.out.call("carve_pass_named_barrier", "%carve_flag");
}

void rewrite_cluster_barrier(const workpiece& work, int at) {
  const bool waits = work.function.body[at].has(".wait");
  work.out.begin(at);
  if (!waits) work.out.call("carve_arrive_at_cluster_barrier");
  stand_at(work, at, waits);
  if (waits) work.out.call("carve_pass_cluster_barrier");
}

}  // namespace carve::rewriter
