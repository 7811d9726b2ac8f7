#include "products.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace carve::rewriter {
namespace {

using detail::join;
using ptx::spell;
using ptx::statement;
using ending = detail::catalog::ending;

constexpr const char* operand = ", %carve_wide, %carve_flag, %carve_begin, %carve_extent";

// A descriptor's bits hide where its address came from, so the static array that it starts in is
// found at run time. Sets the site in %carve_flag, and the bounds.
void locate_descriptor(const workpiece& work, int at) {
  const auto site_in = [&](const array& within) {
    return work.catalog.site(work.places[at], "wgmma", within, ending::wgmma_group);
  };
  emitter& out = work.out;
  out.line("mov.u32 %carve_flag, ", site_in({}));
  out.line("mov.u32 %carve_begin, 0;\nmov.u32 %carve_extent, ", checker::whole_allocation);
  for (const variable& each : work.function.variables) {
    if (!each.is_shared_array() || each.named.is_dynamic || !each.named.is_nameable) continue;
    out.line("cvt.u32.u64 %carve_a, %carve_wide;\nmov.u32 %carve_b, ", each.named.name);
    out.line("shl.b32 %carve_a, %carve_a, 4;\nsub.u32 %carve_a, %carve_a, %carve_b");
    out.line("and.b32 %carve_a, %carve_a, 0x3FFFF");
    out.line("setp.lt.u32 %carve_test, %carve_a, ", each.named.bytes);
    out.line("@%carve_test mov.u32 %carve_flag, ", site_in(each.named));
    out.line("@%carve_test mov.u32 %carve_begin, %carve_b");
    out.line("@%carve_test mov.u32 %carve_extent, ", each.named.bytes);
  }
}

bool has_shared_a(const statement& one) { return one.operand(1)[0] != "{"; }

std::uint32_t shape_of_product(const statement& one) {
  checker::product shape{static_cast<std::uint32_t>(sizes_of(one).n), has_shared_a(one), false,
                         false};
  // Only 16-bit operands can be transposed, and the last operands say whether they are.
  if (type_bits(one) == 16 && !one.has(".e4m3") && !one.has(".e5m2")) {
    const auto is_set = [&](std::size_t from_end) {
      return ptx::evaluate(one.operand(one.operands.size() - from_end)).value_or(0) != 0;
    };
    shape.transposes_a = shape.has_shared_a && is_set(2);
    shape.transposes_b = is_set(1);
  }
  return shape.packed();
}

// Sets %carve_wide to the descriptor that this lane checks.
void select_descriptor(emitter& out, const statement& one) {
  out.line("mov.u64 %carve_wide, ", spell(one.operand(2)));
  if (!has_shared_a(one)) return;
  out.line("mov.u32 %carve_a, %laneid");
  out.line("setp.ge.u32 %carve_test, %carve_a, ", checker::product::lanes_for_b);
  out.line("@%carve_test mov.u64 %carve_wide, ", spell(one.operand(1)));
}

bool is_arithmetic(const statement& one) {
  static constexpr std::array opcodes = {"add", "sub", "mul", "mad", "mov",  "cvt", "and",
                                         "or",  "xor", "shl", "shr", "prmt", "bfi", "selp"};
  return one.scope == 0 && one.guard.empty() && !one.has(".cc") &&
         std::ranges::count(opcodes, one.opcode) != 0;
}

// Adds the statements that, run before `first`, give a variable the value that it has at `use`.
// False if there are no such.
bool gather(const flow& function, int id, int first, int use, std::set<int>& early) {
  const variable& value = function.variables[id];
  const auto after_first_and_before = [&](int end) {
    return [=](int at) { return at >= first && at < end; };
  };
  if (std::ranges::none_of(value.definitions, after_first_and_before(use))) return true;
  const int definition = function.only_definition(id);
  if (definition == nothing || !is_arithmetic(function.body[definition]) ||
      function.steps[definition].results.size() != 1 ||
      std::ranges::any_of(value.uses, after_first_and_before(definition + 1))) {
    return false;
  }
  return !early.insert(definition).second ||
         std::ranges::all_of(function.steps[definition].inputs, [&](int input) {
           return gather(function, input, first, definition, early);
         });
}

bool gather_descriptors(const flow& function, int first, int at, std::set<int>& early) {
  const statement& one = function.body[at];
  for (std::size_t index = has_shared_a(one) ? 1 : 2; index <= 2; ++index) {
    const int id = function.operand_variable(at, index);
    if (id == nothing || !gather(function, id, first, at, early)) return false;
  }
  return one.guard.empty();
}

// Those like the first that follow it with only arithmetic between. Writes what their descriptors
// need of that arithmetic.
std::vector<int> start_run(const workpiece& work, int first) {
  const flow& function = work.function;
  std::vector<int> run = {first};
  for (int at = first + 1; at < function.size() && run.size() < checker::product::longest_run;
       ++at) {
    const step& here = function.steps[at];
    if (here.run != function.steps[first].run || !function.body[first].guard.empty()) break;
    if (here.op.does == action::none) continue;
    std::set<int> early;
    if (here.op.does != action::product || work.places[at] != work.places[first] ||
        shape_of_product(function.body[at]) != shape_of_product(function.body[first]) ||
        !gather_descriptors(function, first, at, early)) {
      break;
    }
    for (const int each : early) work.out.text += ptx::write(function.body[each]);
    run.push_back(at);
  }
  return run;
}

// Leaves %carve_runs true if the full checks are needed.
void try_run_quickly(const workpiece& work, const std::vector<int>& run) {
  emitter& out = work.out;
  out.text += "{\n";
  out.line(".reg .b64 %carve_first, %carve_starts, %carve_differ");
  out.line("mov.u64 %carve_starts, 0;\nmov.u64 %carve_differ, 0");
  for (const int at : run) {
    select_descriptor(out, work.function.body[at]);
    if (at == run.front()) out.line("mov.u64 %carve_first, %carve_wide");
    out.line("shl.b64 %carve_starts, %carve_starts, 16");
    out.line("bfi.b64 %carve_starts, %carve_wide, %carve_starts, 0, 16");
    out.line("xor.b64 %carve_wide, %carve_wide, %carve_first");
    out.line("or.b64 %carve_differ, %carve_differ, %carve_wide");
  }
  out.line("setp.lt.u64 %carve_test, %carve_differ, 0x10000");
  out.line("selp.u32 %carve_number, ", run.size(), ", 0, %carve_test");
  out.line("mov.u64 %carve_wide, %carve_first");
  locate_descriptor(work, run.front());
  out.begin(run.front());
  out.try_quickly("carve_wgmma_quickly",
                  join("%carve_thread, ", shape_of_product(work.function.body[run.front()]),
                       operand, ", %carve_starts, %carve_number"));
  out.line("mov.pred %carve_runs, %carve_on");
  out.text += "}\n";
}

}  // namespace

int check_products(const workpiece& work, int at) {
  const std::vector<int> run = start_run(work, at);
  if (work.has_sure_shadow) {
    try_run_quickly(work, run);
  } else {
    const ptx::tokens guard = work.function.body[at].guard;
    work.out.line("setp.eq.u32 %carve_runs, 0, 0");
    if (!guard.empty()) work.out.line("and.pred %carve_runs, %carve_runs, ", spell(guard));
  }
  for (const int each : run) {
    select_descriptor(work.out, work.function.body[each]);
    locate_descriptor(work, each);
    work.out.call_if(
        "%carve_runs", "", "carve_wgmma",
        join(emitter::handle, ", ", shape_of_product(work.function.body[each]), operand));
  }
  return run.back();
}

}  // namespace carve::rewriter
