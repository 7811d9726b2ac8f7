#include "runs.hpp"

#include <carve/detail/text.hpp>

#include <algorithm>
#include <ranges>
#include <tuple>

namespace carve::rewriter {
namespace {

constexpr std::int64_t widest_stride = 1 << 16;
constexpr std::size_t longest_run = 256;
constexpr int strides_to_try = 4;

bool separates(const operation& op) {
  return op.does != action::none && (op.does != action::access || checker::is_atomic(op.kind));
}

std::size_t length_with(const accesses_by_offset& left, std::int64_t stride) {
  std::size_t length = 1;
  const std::int64_t lowest = left.begin()->first;
  while (length < longest_run && left.contains(lowest + stride * static_cast<std::int64_t>(length)))
    ++length;
  return length;
}

// The longest run that starts at the lowest offset.
access_run longest_among(const accesses_by_offset& left, int bytes) {
  access_run run{nothing, 1, left.begin()->first, bytes, ""};
  auto next = left.upper_bound(run.lowest);
  for (int tries = 0; tries < strides_to_try && next != left.end(); ++tries, ++next) {
    const std::int64_t stride = next->first - run.lowest;
    if (stride % bytes != 0 || stride > widest_stride || length_with(left, stride) <= run.count)
      continue;
    run.stride = stride;
    run.count = length_with(left, stride);
  }
  return run;
}

// In the order in which they run.
std::vector<int> take(accesses_by_offset& left, const access_run& run) {
  std::vector<int> members;
  for (std::int64_t offset = run.lowest; members.size() < run.count; offset += run.stride)
    members.push_back(left.extract(offset).mapped());
  std::ranges::sort(members);
  return members;
}

}  // namespace

std::int64_t offset_of(const flow& function, int at) {
  return static_cast<std::int32_t>(
      address_of(function.body[at], function.steps[at].op.address).offset);
}

std::vector<accesses_by_offset> group_by_base(const flow& function,
                                              const std::map<int, std::uint64_t>& kinds) {
  // By where their stretch of code starts, their base, where that was last set, and their kind.
  std::map<std::tuple<int, int, int, std::uint64_t>, accesses_by_offset> alike;
  std::vector<int> set_at(function.variables.size(), nothing);
  int start = 0;
  auto next = kinds.begin();
  for (int at = 0; next != kinds.end(); ++at) {
    const step& here = function.steps[at];
    if (separates(here.op) || here.run != function.steps[start].run) start = at;
    if (at == next->first) {
      const int base = function.base_variable(at);
      alike[{start, base, base == nothing ? at : set_at[base], next->second}].emplace(
          offset_of(function, at), at);
      ++next;
    }
    for (const int id : here.results) set_at[id] = at;
  }
  const auto groups = std::views::values(alike);
  return {groups.begin(), groups.end()};
}

run_table::run_table(const flow& function, const origins& traced,
                     const std::map<int, std::uint64_t>& kinds)
    : function_(function) {
  for (accesses_by_offset& left : group_by_base(function, kinds)) {
    while (!left.empty()) {
      access_run run = longest_among(left, function.steps[left.begin()->second].op.bytes());
      const std::vector<int> members = take(left, run);
      if (run.count == 1) continue;
      run.first = members.front();
      run.verdict = detail::join("%carve_run", runs_.size());
      for (int at = run.first; at < members.back() && !run.has_stores; ++at)
        run.has_stores = checker::writes(function.steps[at].op.kind) && traced.may_touch_shared(at);
      for (const int at : members) numbers_[at] = runs_.size();
      runs_.push_back(std::move(run));
    }
  }
}

access_run run_table::run_of(int at) const {
  const auto number = numbers_.find(at);
  if (number != numbers_.end()) return runs_[number->second];
  return {at, 1, offset_of(function_, at), function_.steps[at].op.bytes(), "%carve_b"};
}

std::string run_table::registers() const {
  return detail::join(".reg .b32 %carve_run<", runs_.size() + 1, ">;\n");
}

}  // namespace carve::rewriter
