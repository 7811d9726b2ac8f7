#include "read_runs.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace carve::rewriter {
namespace {

constexpr std::int64_t widest_stride = 1 << 16;
constexpr std::size_t longest_run = 256;
constexpr int strides_to_try = 4;

using loads_by_offset = std::multimap<std::int64_t, int>;

bool separates(const operation& op) {
  return op.does != action::none && (op.does != action::access || checker::is_atomic(op.kind));
}

std::size_t length_with(const loads_by_offset& left, std::int64_t stride) {
  std::size_t length = 1;
  const std::int64_t lowest = left.begin()->first;
  while (length < longest_run && left.contains(lowest + stride * static_cast<std::int64_t>(length)))
    ++length;
  return length;
}

// Takes the longest run that starts at the lowest offset.
read_run take_run(loads_by_offset& left, int bytes) {
  read_run run{{}, left.begin()->first, bytes};
  std::size_t length = 1;
  auto next = left.upper_bound(run.lowest);
  for (int tries = 0; tries < strides_to_try && next != left.end(); ++tries, ++next) {
    const std::int64_t stride = next->first - run.lowest;
    if (stride % bytes != 0 || stride > widest_stride || length_with(left, stride) <= length)
      continue;
    run.stride = stride;
    length = length_with(left, stride);
  }
  for (std::int64_t offset = run.lowest; run.loads.size() < length; offset += run.stride)
    run.loads.push_back(left.extract(offset).mapped());
  std::ranges::sort(run.loads);
  return run;
}

}  // namespace

std::vector<read_run> find_runs(const flow& function, const origins& traced,
                                const std::vector<load_form>& loads) {
  // By where their stretch of code starts, their base, where that was last set, and their kind.
  std::map<std::tuple<int, int, int, std::uint64_t>, loads_by_offset> alike;
  std::vector<int> set_at(function.variables.size(), nothing);
  int start = 0;
  auto load = loads.begin();
  for (int at = 0; load != loads.end(); ++at) {
    const step& here = function.steps[at];
    if (separates(here.op) || here.run != function.steps[start].run) start = at;
    if (at == load->at) {
      const int base = function.base_variable(at);
      const auto offset =
          static_cast<std::int32_t>(address_of(function.body[at], here.op.address).offset);
      alike[{start, base, base == nothing ? at : set_at[base], load->kind}].emplace(offset, at);
      ++load;
    }
    for (const int id : here.results) set_at[id] = at;
  }
  std::vector<read_run> runs;
  for (auto& [key, left] : alike) {
    const int bytes = function.steps[left.begin()->second].op.bytes();
    while (!left.empty()) runs.push_back(take_run(left, bytes));
  }
  for (read_run& run : runs) {
    for (int at = run.loads.front(); at < run.loads.back() && !run.has_stores; ++at)
      run.has_stores = checker::writes(function.steps[at].op.kind) && traced.may_touch_shared(at);
  }
  return runs;
}

}  // namespace carve::rewriter
