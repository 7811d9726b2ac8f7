#include "read_lists.hpp"

#include "demand.hpp"
#include "shortcuts.hpp"

#include <ranges>

namespace carve::rewriter {

using detail::join;

read_lists::read_lists(const workpiece& work, const std::map<int, std::uint32_t>& sites)
    : work_(work) {
  constexpr std::int64_t widest = 1 << 18;  // no block has more memory
  std::map<int, std::uint64_t> kinds;
  for (const int at : std::views::keys(sites)) {
    const int bytes = work.function.steps[at].op.bytes();
    kinds[at] = bytes << 8 | (offset_of(work.function, at) & (bytes - 1));
  }
  for (const accesses_by_offset& loads : group_by_base(work.function, kinds)) {
    list made{std::ranges::min(std::views::values(loads)), loads.begin()->first, {}};
    if (loads.rbegin()->first - made.lowest > widest) continue;
    for (const auto& [offset, at] : loads) {
      made.reads.push_back({static_cast<std::uint32_t>(offset - made.lowest), sites.at(at)});
      numbers_[at] = lists_.size();
    }
    lists_.push_back(std::move(made));
  }
}

std::string read_lists::declarations() const {
  std::string text = join(".reg .b32 %carve_listed<", lists_.size() + 1, ">;\n");
  for (std::size_t number = 0; number < lists_.size(); ++number) {
    std::string words;
    for (const checker::listed_read& read : lists_[number].reads)
      words += join(words.empty() ? "" : ", ", read.offset, ", ", read.site);
    text += join(".global .align 8 .u32 carve_reads", number, "[", 2 * lists_[number].reads.size(),
                 "] = {", words, "};\n");
  }
  return text;
}

std::string read_lists::check(int at, bool may_race) const {
  const auto number = numbers_.find(at);
  if (number == numbers_.end()) return "";
  const list& all = lists_[number->second];
  std::string verdict = join("%carve_listed", number->second);
  if (at != all.first) return verdict;

  emitter& out = work_.out;
  const int bytes = work_.function.steps[at].op.bytes();
  const std::uint32_t span = all.reads.back().offset;
  out.begin(at);
  out.locate(at);
  out.bounds(at);
  out.line("sub.s32 %carve_address, %carve_address, ", offset_of(work_.function, at) - all.lowest);
  out.line("mov.u32 ", verdict, ", ", +checker::read_is_unusual);
  out.line("mov.u64 %carve_global, carve_reads", number->second);
  const auto blank = checker::mark::blank(0, low_bits(bytes), checker::mark::plain);
  call_if_in_bounds(work_, at, bytes, span, verdict, "carve_read_side_by_side",
                    join(span, ", ", bytes, ", ", blank.when, ", ", +may_race, ", %carve_global, ",
                         all.reads.size()));
  return verdict;
}

}  // namespace carve::rewriter
