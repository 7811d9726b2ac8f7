#include "detours.hpp"

#include <algorithm>
#include <vector>

namespace carve::rewriter {
namespace {

constexpr int longest_detour = 400;  // statements

bool splits_warp(const flow& function, int at) {
  const action does = function.steps[at].op.does;
  return does == action::mbarrier || (does == action::copy && function.body[at].has(".bulk"));
}

bool never_waits(const flow& function, int at) {
  const ptx::statement& one = function.body[at];
  const step& here = function.steps[at];
  switch (here.op.does) {
    case action::none:
      return !one.has(".sync") && !one.has(".aligned");
    case action::mbarrier:
      return !one.has(".try_wait") && !one.has(".test_wait");
    case action::branch:
      return std::ranges::all_of(here.targets, [&](int target) { return target > at; });
    case action::group:
      return one.opcode != "wgmma";
    case action::access:
    case action::copy:
    case action::proxy_fence:
    case action::fence:
      return true;
    default:
      return false;
  }
}

// By statement, the first and the last branch to it.
using entrances = std::vector<std::pair<int, int>>;

// The end of the one that starts at `first`, or `nothing`.
int end_of_detour(const flow& function, const entrances& entered, int first) {
  if (function.body[first].guard.empty()) return nothing;
  int last = first;
  bool has_split = false;
  for (int at = first; at <= last; ++at) {
    const auto [earliest, latest] = entered[at];
    const bool is_entered_from_outside = at > first && (earliest < first || latest > at);
    if (is_entered_from_outside || at > first + longest_detour || !never_waits(function, at))
      return nothing;
    has_split = has_split || splits_warp(function, at);
    for (const int target : function.steps[at].targets) last = std::max(last, target);
  }
  return has_split && last + 1 < function.size() ? last + 1 : nothing;
}

}  // namespace

std::map<int, int> find_detours(const flow& function) {
  entrances entered(function.size(), {function.size(), nothing});
  for (int at = 0; at < function.size(); ++at) {
    for (const int target : function.steps[at].targets)
      entered[target] = {std::min(entered[target].first, at), at};
  }
  std::map<int, int> detours;
  for (int at = 0; at < function.size();) {
    const int end = end_of_detour(function, entered, at);
    if (end != nothing) detours[at] = end;
    at = end == nothing ? at + 1 : end;
  }
  return detours;
}

}  // namespace carve::rewriter
