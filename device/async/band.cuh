// Accesses in which the lanes of a warp lie side by side. A lane then checks one line of one of
// them for the whole warp, so sixteen take one step.
#pragma once

#include "runs.cuh"

namespace carve::checker {

// What one access of a warp has of one line.
struct swatch {
  u32 line;   // its address
  u32 begin;  // of the access, which may be in a line before
  u32 first;  // of its bytes in the line
  u32 last;

  [[nodiscard]] CARVE_DEVICE bool is_empty() const { return first > last; }
  [[nodiscard]] CARVE_DEVICE u64 granules() const {
    return (u64{2} << last % page_bytes / granule_bytes) -
           (u64{1} << first % page_bytes / granule_bytes);
  }
};

class band {
 public:
  // `key` tells the calls from which pieces of a warp may have come.
  CARVE_DEVICE band(u32 thread, u32 address, u32 log_bytes, u64 key)
      : lane_(thread % lanes_per_warp), log_bytes_(log_bytes) {
    if (!is_unanimous(key)) return;
    const u32 first = __shfl_sync(all_lanes, address, 0);
    const u32 last = __shfl_sync(all_lanes, address, lanes_per_warp - 1);
    flip_ = last < first ? lanes_per_warp - 1 : 0;
    lowest_ = detail::smaller(first, last);
    exists_ = __all_sync(all_lanes, address == lowest_ + ((lane_ ^ flip_) << log_bytes)) != 0;
  }

  [[nodiscard]] CARVE_DEVICE bool exists() const { return exists_; }

  // In each step, the lanes take so many accesses, and this lane the one with this index.
  [[nodiscard]] CARVE_DEVICE u32 accesses_a_step() const { return lanes_per_warp >> log_lines(); }
  [[nodiscard]] CARVE_DEVICE u32 own_access() const { return lane_ >> log_lines(); }

  // This lane's, of the access that is `offset` after the one that the band was made from.
  [[nodiscard]] CARVE_DEVICE swatch own_part(u32 offset) const {
    const u32 begin = lowest_ + offset;
    const u32 line = (begin / line_bytes + lane_ % (1U << log_lines())) * line_bytes;
    return {line, begin, larger(begin, line),
            detail::smaller(begin + (lanes_per_warp << log_bytes_), line + line_bytes) - 1};
  }

  [[nodiscard]] CARVE_DEVICE stripe stripe_of(const swatch& part, mark own) const {
    return stripe::of(own, static_cast<int>(part.begin - part.line), log_bytes_, flip_ != 0);
  }

  // For the highest and the lowest of the lanes that have a part in it.
  CARVE_DEVICE void note(mark_pair& pair, const swatch& part, mark own) const {
    const u32 one = (part.first - part.begin) >> log_bytes_ ^ flip_;
    const u32 other = (part.last - part.begin) >> log_bytes_ ^ flip_;
    pair.note_both(peek(pair, false), own.by_lane(larger(one, other)),
                   own.by_lane(detail::smaller(one, other)));
  }

 private:
  // Enough for any one access.
  [[nodiscard]] CARVE_DEVICE u32 log_lines() const { return larger(log_bytes_, 2U) - 1; }

  u32 lane_;
  u32 log_bytes_;
  u32 lowest_ = 0;
  u32 flip_ = 0;  // turns a lane into its place from the lowest address
  bool exists_ = false;
};

// By the whole warp, whose lanes then have one tick. A tick may leap ahead at any time.
CARVE_DEVICE mark level_ticks(const clocks& time, mark own) {
  const mark highest{own.who, highest_of_warp(own.when)};
  if (highest.when != own.when) time.own().tick = highest.tick();
  return highest;
}

CARVE_DEVICE stripe exchange(stripe& at, stripe value) {
  const u64 held = atomicExch(reinterpret_cast<unsigned long long*>(&at),
                              u64{value.packed.when} << 32 | value.packed.who);
  return {{static_cast<u32>(held), static_cast<u32>(held >> 32)}};
}

// By the whole warp. A stripe that has lost its slot to `by` becomes marks, unless two of the same
// bytes stand for it.
CARVE_DEVICE void rehouse(shadow& block, u32 line, stripe ousted, stripe by, u32 interval) {
  if (__any_sync(all_lanes, ousted.packed.is_of(interval)) == 0) return;
  bool is_homeless = ousted.packed.is_of(interval);
  if (is_homeless && ousted.covers_same_as(by)) {
    if (ousted.packed.warp() != by.packed.warp())
      ousted = exchange(block.tables.stripes_at(line)[by.slot() ^ 1], ousted);
    is_homeless = ousted.packed.is_of(interval) && !ousted.covers_same_as(by);
  }
  for_each_bit(__ballot_sync(all_lanes, is_homeless), [&](u32 lane) {
    const auto of_lane = [&](u32 value) {
      return __shfl_sync(all_lanes, value, static_cast<int>(lane));
    };
    const stripe each{{of_lane(ousted.packed.who), of_lane(ousted.packed.when)}};
    const u32 offset = each.offset_of(detail::lane());
    const u32 address = of_lane(line) + offset;
    if (offset < line_bytes)
      block.tables.reads_at(address, block.tables.slot_of(address))
          .note(each.mark_of(detail::lane()));
  });
}

}  // namespace carve::checker
