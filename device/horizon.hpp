// Ticks, and how much of one warp's a thread knows.
#pragma once

#include "atomics.hpp"

#include <carve/detail/arithmetic.hpp>

namespace carve::checker {

using detail::larger;

constexpr u32 lanes_per_warp = 32;
constexpr u32 all_lanes = 0xFFFFFFFF;
constexpr int tick_bits = 17;
constexpr u32 last_tick = (1U << tick_bits) - 1;

// A moment in a thread's life is its interval in the high half, and its tick in the low.
CARVE_HOST_DEVICE constexpr u64 moment_of(u32 interval, u32 tick) {
  return u64{interval} << 32 | tick;
}

CARVE_HOST_DEVICE constexpr u64 start_of_interval(u64 moment) { return moment >> 32 << 32; }

// Of one warp: every lane's ticks below `all`, and those of `lanes` below `some`.
struct horizon {
  u32 all;
  u32 some;
  u32 lanes;

  [[nodiscard]] CARVE_HOST_DEVICE bool covers(u32 lane, u32 tick) const {
    return tick < (has_bit(lanes, lane) ? larger(all, some) : all);
  }

  // A whole warp does not stay in `lanes`: a channel would keep it, and take one lane's ticks for
  // all.
  [[nodiscard]] CARVE_HOST_DEVICE horizon joined(const horizon& other) const {
    const u32 both = larger(all, other.all);
    const u32 furthest = larger(some, other.some);
    const u32 ahead = (some > both ? lanes : 0) | (other.some > both ? other.lanes : 0);
    return {ahead == all_lanes ? furthest : both, furthest, ahead == all_lanes ? 0 : ahead};
  }
};

// A horizon in one load. Where `some` is too far ahead, `all` is raised.
struct alignas(8) packed_horizon {
  static constexpr u32 longest_lead = (1U << (32 - tick_bits)) - 1;

  u32 ticks;
  u32 lanes;

  static CARVE_HOST_DEVICE packed_horizon of(horizon whole) {
    const u32 some = larger(whole.all, whole.some);
    const u32 lead = detail::smaller(some - whole.all, u32{longest_lead});
    return {lead << tick_bits | (some - lead), whole.lanes};
  }

  [[nodiscard]] CARVE_HOST_DEVICE horizon unpacked() const {
    const packed_horizon own = *this;
    return {own.ticks & last_tick, (own.ticks & last_tick) + (own.ticks >> tick_bits), own.lanes};
  }
};

// A horizon that many threads raise at once. Each field's high half is its interval.
struct shared_horizon {
  u64 all;
  u64 some;
  u64 lanes;

  CARVE_HOST_DEVICE void raise(u32 interval, horizon seen) {
    raise_to(&all, moment_of(interval, seen.all));
    if (seen.some <= seen.all) return;
    raise_to(&some, moment_of(interval, seen.some));
    raise_to(&lanes, moment_of(interval, 0));
    set_bits(&lanes, seen.lanes);
  }

  // Another multiprocessor may be raising either. Returns the start of `other`'s interval.
  CARVE_HOST_DEVICE u64 take_on(const shared_horizon& other) {
    const shared_horizon seen{peek(other.all, true), peek(other.some, true),
                              peek(other.lanes, true)};
    if (seen.all != 0) raise_to(&all, seen.all);
    if (seen.some > seen.all) {
      raise_to(&some, seen.some);
      raise_to(&lanes, start_of_interval(seen.lanes));
      set_bits(&lanes, seen.lanes & all_lanes);
    }
    return start_of_interval(seen.all);
  }

  // A new interval drops the lanes of the last, which is then known whole.
  [[nodiscard]] CARVE_HOST_DEVICE bool covers(u32 lane, u64 moment) const {
    const u64 ahead = peek(lanes, true);
    return moment < larger(peek(all, true), start_of_interval(ahead)) ||
           (moment < peek(some, true) && has_bit(ahead, lane));
  }
};

}  // namespace carve::checker
