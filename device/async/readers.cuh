// Finds room among a page's readers.
#pragma once

#include "traces.cuh"

namespace carve::checker {

// How well a reader's claim can give way: 3 if one can stand for both, down to 0 if it is still
// needed.
CARVE_DEVICE u32 spareness(shadow& block, claim held, claim wanted) {
  if (held.granules == 0) return 2;
  if (held.by.ends_with(wanted.by)) return 3;
  if (held.by.kind() != wanted.by.kind() || held.by.thread() != wanted.by.thread()) return 0;
  if ((held.granules & ~wanted.granules) == 0) return 2;
  const bool is_over = held.by.kind() != by_phase &&
                       is_group_surely_over(block, held.by.kind(), held.by, thread_rank(), 0);
  return !is_over ? 0 : (held.granules & wanted.granules) != 0 ? 2 : 1;
}

// Warpgroups, and stores from different quarters of the page, try different slots first.
CARVE_DEVICE u32 first_slot_for(claim wanted) {
  return wanted.by.kind() == by_wgmma_group ? wanted.by.thread() / warpgroup_threads
                                            : first_of_page(0, wanted.granules) / (page_bytes / 4);
}

// Unless it returns true, a claimant must lay the claim again. `summary` and `held` are the page's.
CARVE_DEVICE bool lay_quickly(shadow& block, u32 thread, page& at, u32 slot, claim wanted,
                              const page_summary& summary, claim held) {
  const u32 spare = spareness(block, held, wanted);
  if (spare < 2) return false;
  at.add_reader(slot, spare == 3 ? claim{held.granules | wanted.granules, held.by} : wanted);
  return summary.load.is_none() || is_load_surely_over(block, summary.load, thread);
}

// The usual claim of a wgmma, on granules that copies alone have filled.
CARVE_DEVICE bool read_copied_page(shadow& block, u32 thread, u32 address, claim wanted) {
  page& at = block.tables.page_at(address);
  const u32 slot = thread / warpgroup_threads % page::most_readers;
  const page_summary summary = peek(at.summary, is_far(block));
  const claim held = peek(at.readers[slot], is_far(block));
  const u64 filled = peek(at.filled, is_far(block));
  // `held` has a part in this only so that it is loaded with the rest.
  const u64 unusual = summary.traits_but_reads() | (wanted.granules & ~filled) | held.by.words();
  return unusual == 0 && lay_quickly(block, thread, at, slot, wanted, summary, held);
}

// The usual claims of a bulk store.
class source_reader {
 public:
  CARVE_DEVICE source_reader(shadow& block, ticket by)
      : block_(block),
        time_(block.ticking_clocks_of(thread_rank())),
        clock_(time_.own()),
        by_(by),
        warps_fences_(&block.tables.fences_of(block.tables.whole_warp_of(0))) {}

  // In a whole page that it took.
  [[nodiscard]] CARVE_DEVICE bool has_met_write() const { return has_met_write_; }

  // Returns how many of `count` whole pages it took.
  CARVE_DEVICE u32 take_whole(page* at, u32 count) {
    u32 taken = 0;
    ticket judged_load = ticket::none();
#pragma unroll 1
    for (; taken < count; ++taken, ++at) {
      if (taken % 4 == 0) warm<3, 3, 3, 3>(at, at + 1, at + 2, at + 3);
      const page_summary summary = peek(at->summary, is_far(block_));
      const ticket held = peek(at->readers[0].by, is_far(block_));
      const mark_pair writes = peek(at->left.writes, is_far(block_));
      const u32 is_free = u32{held.is_none()} |
                          (u32{held.kind() == by_.kind()} & u32{held.thread() == by_.thread()});
      const u32 is_coarse =
          u32{!summary.has(page_summary::lines)} & u32{!summary.has(page_summary::fine_work)};
      if ((is_free & is_coarse & u32{are_fenced(writes)}) == 0) break;
      has_met_write_ |= !writes.is_empty();
      at->add_reader(0, {whole_page, by_});
      if (summary.load.is(judged_load)) continue;
      judged_load = summary.load;
      if (!judged_load.is_none() && !is_load_surely_over(block_, judged_load, time_.thread)) break;
    }
    return taken;
  }

  CARVE_DEVICE bool take_part(page& at, u64 granules) {
    const claim wanted{granules, by_};
    const u32 slot = first_slot_for(wanted);
    const page_summary summary = peek(at.summary, is_far(block_));
    const claim held = peek(at.readers[slot], is_far(block_));
    // Lines have only loads, and there was none where nothing is filled.
    const bool has_loads =
        (peek(at.filled, is_far(block_)) & granules) != 0 || block_.has(has_arena);
    const bool has_lines = summary.has(page_summary::lines);
    if ((has_lines && has_loads) || summary.has(page_summary::fine_work)) return false;
    const line* each = &at.line_at(first_of_page(0, granules));
    const line* const last = &at.line_at(last_of_page(0, granules));
    if (has_lines) warm<most_warmed>(&each->left.writes);
#pragma unroll 1
    do {
      if (!are_fenced(peek(has_lines ? each->left.writes : at.left.writes, is_far(block_))))
        return false;
    } while (has_lines && each++ != last);
    return lay_quickly(block_, time_.thread, at, slot, wanted, summary, held);
  }

 private:
  [[nodiscard]] CARVE_DEVICE bool are_fenced(mark_pair writes) const {
    return are_fenced_by_their_warps(warps_fences_, time_, clock_, writes);
  }

  shadow& block_;
  clocks time_;
  thread_clock clock_;
  ticket by_;
  const fence_history* warps_fences_;
  bool has_met_write_ = false;
};

}  // namespace carve::checker
