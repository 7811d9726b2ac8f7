// Accesses that one call checks together, and the marks that they leave.
#pragma once

#include "traffic.cuh"

namespace carve::checker {

// Aligned accesses of one size, evenly spaced, that a thread makes with no barrier between them.
struct access_run {
  u32 thread;
  u32 first;
  u32 last;
  u32 stride;
  u32 bytes;
  mark blank;  // it has all of an access's live bytes
  bool may_race;

  // Pieces of a warp can come to one hook from two calls, and differ in this then.
  [[nodiscard]] CARVE_DEVICE u64 key() const {
    return u64{blank.who + blank.when} << 32 | ((last - first) << 13 ^ stride);
  }
};

// The flags that decide what a block's annex holds.
constexpr u32 annex_shape = has_marks | has_peers | has_narrow | has_arena;

// Whether the run is in the block's memory, and its kernel has `sure` and at most `free` besides.
CARVE_DEVICE bool is_usual(shadow& block, const access_run& run, u32 sure, u32 free) {
  const uint4 head = *reinterpret_cast<const uint4*>(&block);
  static_assert(offsetof(shadow, begin) == 0 && offsetof(shadow, kernel_flags) == 8);
  return (u32{run.first >= head.x} & u32{run.last + run.bytes <= head.y} &
          u32{(head.z & annex_shape & ~free) == sure}) != 0;
}

// The mark of an access at the start of a granule.
CARVE_DEVICE mark first_mark(shadow& block, const clocks& time, const access_run& run,
                             u32& interval) {
  const uint2 now = *reinterpret_cast<const uint2*>(&time.own());
  const u32 first_site = block.tables.first_site;
  interval = now.x;
  return run.blank.filled_in(first_site, 0, run.thread, now.x, now.y);
}

// A table of marks with a part for each slot.
template <class Marks>
struct mark_table {
  Marks* entries;
  u32 slot_size;  // 0 where there is one slot

  [[nodiscard]] CARVE_DEVICE Marks& at(u32 address) const {
    return entries[address / 4 % 4 * slot_size + address / granule_bytes];
  }
};

// Lanes that read the same addresses divide them, and each speaks for one of the others too.
struct share {
  static constexpr u32 shortest_run = 4;

  u32 lanes;  // 0 if the warp divides nothing
  u32 first;
  u32 stride;
  mark partner;  // its own, if it has none

  static CARVE_DEVICE share alone(const access_run& run, mark own) {
    return {0, run.first, run.stride, own};
  }

  static CARVE_DEVICE share of(const access_run& run, mark own) {
    if (run.last - run.first < (shortest_run - 1) * run.stride || !is_unanimous(run.key()))
      return alone(run, own);
    // A match takes hundreds of cycles where all lanes differ.
    const u32 beside = __shfl_xor_sync(all_lanes, run.first, 1);
    const u32 across = __shfl_xor_sync(all_lanes, run.first, lanes_per_warp / 2);
    if (__all_sync(all_lanes, run.first == beside || run.first == across) == 0)
      return alone(run, own);
    const u32 lanes = __match_any_sync(all_lanes, run.first);
    const u32 below = lanes & ((1U << run.thread % lanes_per_warp) - 1);
    const auto partner = static_cast<int>(highest_bit(below != 0 ? below : lanes));
    return {lanes,
            run.first + __popc(below) * run.stride,
            __popc(lanes) * run.stride,
            {__shfl_sync(all_lanes, own.who, partner), __shfl_sync(all_lanes, own.when, partner)}};
  }

  [[nodiscard]] CARVE_DEVICE bool is_divided() const { return lanes != 0; }

  [[nodiscard]] CARVE_DEVICE bool all(bool holds) const {
    return is_divided() ? (__ballot_sync(all_lanes, !holds) & lanes) == 0 : holds;
  }
};

constexpr u32 read_batch = 4;

// Calls `visit(granules)` for `Batch` at a time of those from `first` to `last`, `step` apart. The
// last batch repeats its last.
template <u32 Batch, class Visit>
CARVE_DEVICE void for_each_batch(u32 first, u32 last, u32 step, Visit visit) {
#pragma unroll 1
  for (; first <= last; first += Batch * step) {
    u32 granules[Batch];
#pragma unroll
    for (u32 each = 0; each < Batch; ++each) {
      const u32 next = first + each * step;
      granules[each] = each == 0 || next <= last ? next : granules[each - 1];
    }
    visit(granules);
  }
}

// With `partner` too, if `IsDivided`. If `may_skip`, a pair that stands for the read is left as it
// is.
template <bool IsDivided, u32 Batch>
CARVE_DEVICE void leave_reads(mark_pair* pairs, const u32 (&granules)[Batch], mark own,
                              mark partner, bool may_skip) {
  mark_pair held[Batch];
#pragma unroll
  for (u32 each = 0; each < Batch; ++each) held[each] = peek(pairs[granules[each]], false);
#pragma unroll
  for (u32 each = 0; each < Batch; ++each) {
    if (may_skip && held[each].stands_for(own)) continue;
    mark_pair& pair = pairs[granules[each]];
    if (IsDivided && partner.who != own.who) {
      pair.note_both(held[each], own, partner);
    } else {
      poke(pair.marks[held[each].place_for(own)], own);
    }
  }
}

// Reads that are a multiple of 16 bytes apart have one slot and one mark, so they go together.
CARVE_DEVICE void leave_reads(mark_table<mark_pair> reads, const share& part, u32 last, mark own) {
  const u32 log_period = 4 - lowest_bit(part.stride | granule_bytes);
  const u32 step = (part.stride << log_period) / granule_bytes;
  const u32 last_start = detail::smaller(part.first + (part.stride << log_period) - 1, last);
#pragma unroll 1
  for (u32 start = part.first; start <= last_start; start += part.stride) {
    mark_pair* const pairs = &reads.at(start);
    for_each_batch<read_batch>(
        0, (last - start) / granule_bytes, step, [&](const u32(&granules)[read_batch]) {
          leave_reads<true>(pairs, granules, own.at(start), part.partner.at(start), false);
        });
  }
}

// Whether the run can stay out of the cells, if it turns out to be of copied bytes.
CARVE_DEVICE bool has_idle_cells(shadow& block, const access_run& run, u32 interval) {
  bool is_idle = true;
#pragma unroll 1
  for (u32 address = run.first; address <= run.last; address += run.stride)
    is_idle &= !is_busy(block, address, run.bytes, interval);
  return is_idle;
}

// Until a plain write has met copied bytes, their cells hold nothing that a read of them needs.
class cell_bypass {
 public:
  CARVE_DEVICE cell_bypass(shadow& block, const access_run& run, u32 interval)
      : is_trusted_(run.may_race && block.tables.mixes_writers == 0),
        is_open_(!run.may_race || is_trusted_ || has_idle_cells(block, run, interval)),
        keeps_(run.may_race && is_open_) {}

  [[nodiscard]] CARVE_DEVICE mark dress(mark own) const {
    return keeps_ ? own.as(mark::kept_from_cell) : own;
  }

  // Once the marks are left, as a first such write may not have seen them.
  [[nodiscard]] CARVE_DEVICE bool has_held(const shadow& block) const {
    return is_open_ && (!is_trusted_ || block.tables.mixes_writers == 0);
  }

 private:
  bool is_trusted_;
  bool is_open_;
  bool keeps_;
};

CARVE_DEVICE u32 verdict_on(bool is_all_copied, bool is_none_copied) {
  return is_all_copied ? read_is_done : is_none_copied ? read_is_plain : read_is_unusual;
}

}  // namespace carve::checker
