#include "speculation.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace carve::rewriter {
namespace {

constexpr int deepest_speculation = 5;
constexpr std::size_t most_uses = 64;
constexpr int most_steps = 1000;

class search {
 public:
  search(const flow& function, const origins& traced, int load)
      : function_(function), traced_(traced), load_(load) {}

  std::vector<real_use> run(int value) {
    if (function_.only_definition(value) == nothing) return {};
    std::vector<real_use> uses = uses_of(value, function_.variables[value].uses, {}, 0);
    const auto is_certain = [&](const real_use& each) {
      return each.conditions.empty() && function_.steps[each.at].run == function_.steps[load_].run;
    };
    // Inner scopes are calls, which no check may interrupt, and inline PTX.
    const auto is_inner = [&](const real_use& each) { return function_.body[each.at].scope != 0; };
    if (uses.size() > most_uses || std::ranges::any_of(uses, is_certain) ||
        std::ranges::any_of(uses, is_inner) || !has_conditions(uses)) {
      return {};
    }
    const std::vector<bool> late = too_late();
    if (std::ranges::none_of(uses, [&](const real_use& each) { return late[each.at]; }))
      return uses;
    return {};
  }

 private:
  // Uses in other runs are under the conditions of the branches that lead there.
  [[nodiscard]] bool has_conditions(const std::vector<real_use>& uses) const {
    return std::ranges::any_of(uses, [&](const real_use& each) {
      return !each.conditions.empty() || function_.steps[each.at].run != function_.steps[load_].run;
    });
  }

  // Two unwritten values must not excuse each other, so the first that is loaded is not excused.
  [[nodiscard]] bool depends_on_later_load(int id, int depth) const {
    const int definition = function_.only_definition(id);
    if (definition == nothing || depth == deepest_speculation ||
        function_.variables[id].uses.size() > 1)
      return false;
    if (traced_.may_touch_shared(definition)) return definition > load_;
    return std::ranges::any_of(function_.steps[definition].inputs,
                               [&](int input) { return depends_on_later_load(input, depth + 1); });
  }

  // Under which statement `use` takes any notice of `id`.
  [[nodiscard]] std::optional<condition> gate(int use, int id) const {
    const ptx::statement& one = function_.body[use];
    const auto on = [&](ptx::tokens operand, bool value) -> std::optional<condition> {
      const int predicate = function_.variable_in(operand);
      if (predicate == id || function_.only_definition(predicate) == nothing) return {};
      return condition{operand.data(), value};
    };
    if (!one.guard.empty()) return on(one.guard.last(1), one.guard.size() == 1);
    if (one.opcode == "selp") return on(one.operand(3), function_.operand_variable(use, 1) == id);
    if (!one.has(".pred") || (one.opcode != "and" && one.opcode != "or")) return {};
    const std::size_t other = function_.operand_variable(use, 1) == id ? 2 : 1;
    if (depends_on_later_load(function_.operand_variable(use, other), 0)) return {};
    return on(one.operand(other), one.opcode == "and");
  }

  // The other statements that may read the result of `at`, before it is set afresh.
  [[nodiscard]] std::vector<int> readers_after(int at) const {
    const int id = function_.steps[at].results[0];
    std::vector<int> readers;
    std::vector<bool> reached(function_.size() + 1);
    reached[at] = reached.back() = true;
    for (std::vector<int> waiting = {at + 1}; !waiting.empty();) {
      const int next = waiting.back();
      waiting.pop_back();
      if (reached[next]) continue;
      reached[next] = true;
      const step& here = function_.steps[next];
      if (std::ranges::count(here.inputs, id) != 0) readers.push_back(next);
      if (std::ranges::count(here.results, id) != 0 && function_.body[next].guard.empty()) continue;
      for (const int further : function_.successors(next)) waiting.push_back(further);
    }
    return readers;
  }

  // Where the result of `use` goes. Empty if that cannot be told.
  [[nodiscard]] std::vector<int> followers(const real_use& use) const {
    const step& here = function_.steps[use.at];
    const int result = here.results[0];
    if (function_.only_definition(result) != nothing) return function_.variables[result].uses;
    // In a loop, `x * step` becomes a running sum of x, which the same run of statements reads.
    if (!use.conditions.empty() || std::ranges::count(here.inputs, result) == 0) return {};
    const std::vector<int> readers = readers_after(use.at);
    const auto is_in_run = [&](int at) { return function_.steps[at].run == here.run; };
    return std::ranges::all_of(readers, is_in_run) ? readers : std::vector<int>{};
  }

  std::vector<real_use> uses_of(int id, const std::vector<int>& readers,
                                const std::vector<condition>& so_far, int depth) {
    std::vector<real_use> all;
    for (const int use : readers) {
      real_use here{use, so_far};
      const ptx::statement& one = function_.body[use];
      if (one.scope == 0) {
        if (const auto own = gate(use, id)) here.conditions.push_back(*own);
      }
      const std::vector<int>& results = function_.steps[use].results;
      std::vector<real_use> further;
      if (depth != deepest_speculation && ++steps_ < most_steps &&
          is_cheap_arithmetic(one.opcode) && results.size() == 1) {
        further = uses_of(results[0], followers(here), here.conditions, depth + 1);
      }
      // It is worth following only if nothing takes it as it is here.
      const auto is_narrower = [&](const real_use& each) {
        return each.conditions.size() > here.conditions.size() ||
               (here.conditions.empty() &&
                function_.steps[each.at].run != function_.steps[use].run);
      };
      if (!further.empty() && std::ranges::all_of(further, is_narrower)) {
        all.insert(all.end(), further.begin(), further.end());
      } else {
        all.push_back(here);
      }
    }
    return all;
  }

  // After these, a check would not see what the load saw.
  [[nodiscard]] bool is_obstacle(int at) const {
    const operation& op = function_.steps[at].op;
    if (op.does == action::call) return !is_failure(callee(function_.body[at]));
    if (!op.touches_memory()) {
      return op.does != action::none && op.does != action::warp_exchange &&
             op.does != action::active_mask && op.does != action::branch;
    }
    if (checker::is_atomic(op.kind) && (op.acquires || op.releases)) return true;
    if (!checker::writes(op.kind) || !traced_.may_touch_shared(at)) return false;
    const int written = traced_.of_access(at).array;
    return written == nothing || written == traced_.of_access(load_).array ||
           function_.variables[written].named.is_dynamic;
  }

  // The statements that may come after an obstacle, with no new load between.
  [[nodiscard]] std::vector<bool> too_late() const {
    std::array<std::vector<bool>, 2> reached;
    reached.fill(std::vector<bool>(function_.size() + 1));
    for (std::vector<std::pair<int, bool>> waiting = {{load_ + 1, false}}; !waiting.empty();) {
      const auto [at, is_late] = waiting.back();
      waiting.pop_back();
      if (at == load_ || at == function_.size() || reached[is_late ? 1 : 0][at]) continue;
      reached[is_late ? 1 : 0][at] = true;
      for (const int next : function_.successors(at))
        waiting.emplace_back(next, is_late || is_obstacle(at));
    }
    return reached[1];
  }

  const flow& function_;
  const origins& traced_;
  int load_;
  int steps_ = 0;
};

}  // namespace

std::vector<real_use> real_uses(const flow& function, const origins& traced, int load, int value) {
  const ptx::statement& one = function.body[load];
  // The compiler can prove no other address safe to load from ahead of time.
  if (function.steps[load].op.kind != checker::read || one.has(".volatile") || !one.guard.empty() ||
      one.scope != 0 || !traced.of_access(load).is_constant) {
    return {};
  }
  return search(function, traced, load).run(value);
}

}  // namespace carve::rewriter
