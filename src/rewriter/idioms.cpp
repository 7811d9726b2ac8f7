#include "idioms.hpp"

#include <algorithm>
#include <set>

namespace carve::rewriter {
namespace {

// Whether the result of statement `at` comes, within a few steps that `passes`, to one that `ends`.
template <class Passes, class Ends>
bool flows(const flow& function, int at, Passes passes, Ends ends, int steps_left = 6) {
  for (const int id : function.steps[at].results) {
    for (const int use : function.variables[id].uses) {
      if (ends(use, id)) return true;
      if (steps_left != 0 && passes(function.body[use].opcode) &&
          flows(function, use, passes, ends, steps_left - 1)) {
        return true;
      }
    }
  }
  return false;
}

bool carries_a_test(std::string_view opcode) {
  return opcode == "setp" || opcode == "mov" || opcode == "cvt" || opcode == "and" ||
         opcode == "or" || opcode == "not" || opcode == "add" || opcode == "sub" ||
         opcode == "xor" || opcode == "shr" || opcode == "rem" || opcode == "selp";
}

struct loop {
  int first;
  int last;

  [[nodiscard]] bool has(int at) const { return first <= at && at <= last; }
};

// The compiler may work a value out afresh in each turn, though it is the same in all.
bool stays(const flow& function, loop around, int id, int steps_left = 8) {
  const auto is_inside = [&](int at) { return around.has(at); };
  if (id == nothing || std::ranges::none_of(function.variables[id].definitions, is_inside))
    return true;
  const int at = function.only_definition(id);
  if (at == nothing || steps_left == 0) return false;
  const std::string_view opcode = function.body[at].opcode;
  return (is_cheap_arithmetic(opcode) || opcode == "cvta" || opcode == "mapa" || opcode == "rem") &&
         std::ranges::all_of(function.steps[at].inputs, [&](int input) {
           return stays(function, around, input, steps_left - 1);
         });
}

bool polls(const flow& function, const origins& traced, const std::vector<loop>& loops, int load) {
  return std::ranges::any_of(loops, [&](const loop& around) {
    if (!around.has(load)) return false;
    const bool address_stays =
        traced.of_access(load).is_constant || stays(function, around, function.base_variable(load));
    const auto ends = [&](int use, int) {
      return around.has(use) && function.steps[use].op.does == action::branch;
    };
    return address_stays && flows(function, load, carries_a_test, ends);
  });
}

bool seeds_swap(const flow& function, int load) {
  const auto passes = [](std::string_view opcode) { return opcode == "mov"; };
  return flows(function, load, passes, [&](int use, int id) {
    const ptx::statement& one = function.body[use];
    if (one.opcode == "atom") return one.has(".cas") && function.operand_variable(use, 2) == id;
    // Under -G, atomicCAS is a call.
    for (int at = use; one.opcode == "st" && at < std::min(use + 12, function.size()); ++at) {
      if (function.steps[at].op.does == action::call)
        return callee(function.body[at]).find("atomicCAS") != std::string_view::npos;
    }
    return false;
  });
}

}  // namespace

bool may_be_awaited(const flow& function, int atomic) {
  return !checker::writes(function.steps[atomic].op.kind) ||
         flows(function, atomic, carries_a_test, [&](int use, int) {
           return function.steps[use].op.does == action::branch || function.body[use].has(".param");
         });
}

void mark_atomic_idioms(flow& function, const origins& traced, const std::vector<place>& places) {
  std::vector<loop> loops;
  for (int at = 0; at < function.size(); ++at) {
    for (const int target : function.steps[at].targets) {
      if (target < at) loops.push_back({target, at});
    }
  }
  const auto is_plain = [&](int at, checker::access_kind kind) {
    return function.steps[at].op.does == action::access && function.steps[at].op.kind == kind;
  };

  // The compiler peels a loop's first test off it, so polls are known by their place.
  std::set<place> polled;
  for (int at = 0; at < function.size(); ++at) {
    if (is_plain(at, checker::read) && function.body[at].has(".volatile") &&
        polls(function, traced, loops, at)) {
      polled.insert(places[at]);
    }
  }

  bool follows_fence = false;
  for (int at = 0; at < function.size(); ++at) {
    operation& op = function.steps[at].op;
    const bool is_volatile = function.body[at].has(".volatile");
    if (is_plain(at, checker::write) && is_volatile && follows_fence) {
      op.kind = checker::atomic_write;
    } else if (is_plain(at, checker::read) &&
               ((is_volatile && polled.contains(places[at])) || seeds_swap(function, at))) {
      op.kind = checker::atomic_read;
    }
    if (op.does == action::call) {
      follows_fence = callee(function.body[at]).find("threadfence") != std::string_view::npos;
    } else if (op.does == action::fence || traced.may_touch_shared(at)) {
      follows_fence = op.does == action::fence;
    }
  }
}

}  // namespace carve::rewriter
