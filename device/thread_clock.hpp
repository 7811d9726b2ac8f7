// Where one thread stands in time.
#pragma once

#include "horizon.hpp"

namespace carve::checker {

// All that the usual checks need, in one load. nvcc would take bit-fields apart into bytes.
struct alignas(16) thread_clock {
  static constexpr u32 apart = 1U << tick_bits;   // its horizons are its own
  static constexpr u32 with_asides = apart << 1;  // otherwise they count as zeros
  static constexpr int told_shift = tick_bits + 2;

  u32 interval;
  u32 tick;
  u32 standing;     // its floor, those two flags, and whom it has told
  u32 known_warps;  // which of its horizons hold a value

  [[nodiscard]] CARVE_HOST_DEVICE u64 now() const { return moment_of(interval, tick); }

  // The tick after the last barrier of the whole warp.
  [[nodiscard]] CARVE_HOST_DEVICE u32 floor() const { return standing & last_tick; }
  CARVE_HOST_DEVICE void rise_to(u32 floor) {
    tick = floor;
    standing = (standing & ~last_tick) | floor;
  }

  [[nodiscard]] CARVE_HOST_DEVICE bool is_apart() const { return (standing & apart) != 0; }
  [[nodiscard]] CARVE_HOST_DEVICE bool has_asides() const { return (standing & with_asides) != 0; }

  // Lanes of which this holds know the same of all other threads.
  [[nodiscard]] CARVE_HOST_DEVICE bool is_in_step() const { return !is_apart() && !has_asides(); }

  // The name of a channel that has all of its horizons, or 0.
  [[nodiscard]] CARVE_HOST_DEVICE u32 told() const { return standing >> told_shift; }
  CARVE_HOST_DEVICE void tell(u32 name) {
    standing = standing % (1U << told_shift) | name << told_shift;
  }
};

CARVE_HOST_DEVICE constexpr thread_clock clock_at(u32 interval) { return {interval, 0, 0, 0}; }

CARVE_HOST_DEVICE u32 next_tick(u32 tick) { return tick < last_tick ? tick + 1 : last_tick; }

// The rest of a clock, which most threads never use.
struct alignas(16) asides {
  u32 known_lanes;  // which of its lane ticks hold a value
  u32 fenced;       // the tick after its last fence, or 0
  u32 observed;     // channels that it has read since then
  u32 caller;       // one more than the site of its last call of an atomic function
};

}  // namespace carve::checker
