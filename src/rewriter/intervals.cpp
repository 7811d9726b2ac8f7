#include "intervals.hpp"

#include <cell.hpp>

#include <algorithm>
#include <numeric>

namespace carve::rewriter {
namespace {

constexpr int dynamic_memory = -2;  // all extern arrays are one

}  // namespace

intervals::intervals(const flow& kernel, const origins& traced, const std::vector<place>& places)
    : kernel_(kernel), traced_(traced), parents_(kernel.size() + 1) {
  std::iota(parents_.begin(), parents_.end(), 0);
  // The shared end of a kernel would join every interval that can return early.
  const std::vector<bool> matters = leads_to_effects();
  for (int at = 0; at < kernel.size(); ++at) {
    if (ends_interval(at) && kernel.body[at].guard.empty()) continue;
    for (const int next : kernel_.successors(at)) {
      if (matters[next]) unite(at, next);
    }
  }
  pair_barriers();
  for (int at = 0; at < kernel.size(); ++at) {
    if (traced.may_touch_shared(at))
      contents_[root(at)].accesses.emplace(array_of(at), kernel.steps[at].op.kind);
    if (ends_interval(at)) contents_[root(at)].barriers.insert(places[at]);
    if (has_effects(at)) contents_[root(at)].has_call = true;
  }
}

bool intervals::ends_interval(int at) const {
  return kernel_.steps[at].op.does == action::block_barrier && !kernel_.steps[at].is_private;
}

bool intervals::has_effects(int call) const {
  if (kernel_.steps[call].op.does != action::call) return false;
  const std::string_view name = callee(kernel_.body[call]);
  return !is_builtin(name) && !is_failure(name);
}

std::vector<bool> intervals::leads_to_effects() const {
  std::vector<bool> matters(kernel_.size() + 1);
  for (bool changed = true; changed;) {
    changed = false;
    for (int at = kernel_.size() - 1; at >= 0; --at) {
      if (matters[at]) continue;
      matters[at] =
          ends_interval(at) || has_effects(at) || traced_.may_touch_shared(at) ||
          std::ranges::any_of(kernel_.successors(at), [&](int next) { return matters[next]; });
      changed = changed || matters[at];
    }
  }
  return matters;
}

// Threads may leave one interval by different barriers, or by one in a call, and meet in the next.
void intervals::pair_barriers() {
  for (bool changed = true; changed;) {
    changed = false;
    std::map<int, int> followers;
    for (int at = 0; at < kernel_.size(); ++at) {
      if (!ends_interval(at) && !has_effects(at)) continue;
      const int follower = ends_interval(at) ? at + 1 : at;
      changed |= unite(followers.try_emplace(root(at), follower).first->second, follower);
    }
  }
}

int intervals::array_of(int access) const {
  const int id = traced_.of_access(access).array;
  return id != nothing && kernel_.variables[id].named.is_dynamic ? dynamic_memory : id;
}

int intervals::root(int at) const {
  while (parents_[at] != at) at = parents_[at] = parents_[parents_[at]];
  return at;
}

bool intervals::unite(int one, int other) {
  one = root(one);
  other = root(other);
  parents_[std::max(one, other)] = std::min(one, other);
  return one != other;
}

bool intervals::contents::conflicts(int array, std::uint32_t kind) const {
  return has_call || std::ranges::any_of(accesses, [&](const auto& other) {
           return (array == nothing || other.first == nothing || array == other.first) &&
                  checker::conflict(kind, other.second);
         });
}

bool intervals::may_race(int access) const {
  return contents_.at(root(access)).conflicts(array_of(access), kernel_.steps[access].op.kind);
}

bool intervals::precedes_lone_access(int barrier) const {
  const auto after = contents_.find(root(barrier + 1));
  return after != contents_.end() &&
         std::ranges::any_of(after->second.accesses, [&](const auto& each) {
           return !after->second.conflicts(each.first, each.second);
         });
}

bool intervals::may_diverge(int barrier) const {
  const contents& around = contents_.at(root(barrier));
  return around.has_call || around.barriers.size() > 1;
}

}  // namespace carve::rewriter
