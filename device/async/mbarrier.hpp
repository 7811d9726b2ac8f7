// The shadow of an mbarrier. It counts a copy's bytes when the copy is issued, so it may be one
// phase ahead of the real one, and tells which phase really covers each copy.
#pragma once

#include "../clocks.hpp"
#include "ticket.hpp"

namespace carve::checker {

// Arrivals and bytes that a phase still waits for, as one sum that threads add to.
struct tally {
  u64 bits;

  static CARVE_HOST_DEVICE constexpr tally of(int arrivals, int bytes) {
    return {(static_cast<u64>(arrivals) << 32) + static_cast<u64>(std::int64_t{bytes})};
  }

  [[nodiscard]] CARVE_HOST_DEVICE int bytes() const { return static_cast<int>(bits); }
  [[nodiscard]] CARVE_HOST_DEVICE int arrivals() const {
    return static_cast<int>((bits - of(0, bytes()).bits) >> 32);
  }
};

// A warp's last sight of a phase's end. Both halves only rise, so lanes need not take turns.
struct alignas(16) observation {
  static constexpr int moment_bits = 20 + tick_bits;
  static constexpr u64 latest = (u64{1} << moment_bits) - 1;

  u64 lanes;  // under the number of phases that have ended
  u64 first;  // that number, then the earliest moment, inverted

  static CARVE_HOST_DEVICE observation of(u32 ended, u32 by_lanes, u64 now) {
    const u64 moment = detail::smaller(now >> 32 << tick_bits | (now & last_tick), latest);
    return {u64{ended} << 32 | by_lanes, u64{ended} << moment_bits | (latest - moment)};
  }

  CARVE_HOST_DEVICE void add(u32 ended, u32 by_lanes, u64 now) {
    raise_to(&first, of(ended, by_lanes, now).first);
    raise_to(&lanes, u64{ended} << 32);
    set_bits(&lanes, by_lanes);
  }

  // With a sight by all lanes at once, which needs no atomics.
  [[nodiscard]] CARVE_HOST_DEVICE observation with_whole_warp(u32 ended, u64 now) const {
    const observation added = of(ended, all_lanes, now);
    return {larger(lanes, u64{ended} << 32) | all_lanes, larger(first, added.first)};
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 ended() const {
    return larger(static_cast<u32>(lanes >> 32), static_cast<u32>(first >> moment_bits));
  }
  [[nodiscard]] CARVE_HOST_DEVICE u64 moment() const {
    const u64 packed = latest - (first & latest);
    return moment_of(static_cast<u32>(packed >> tick_bits), packed & last_tick);
  }

  // A later phase has taken the place of the first sight, which is then taken to be known to all.
  [[nodiscard]] CARVE_HOST_DEVICE bool has_outlived(u32 phase) const { return ended() > phase + 2; }
  [[nodiscard]] CARVE_HOST_DEVICE bool shows(u32 phase, u32 to_lanes) const {
    return has_outlived(phase) || (ended() > phase && (to_lanes & ~static_cast<u32>(lanes)) == 0);
  }
};

// Phases are numbered on through a second init, so that old tickets stay old.
struct alignas(16) phase_state {
  u32 current;
  u32 first;     // even
  u32 count;     // of arrivals
  u32 observed;  // someone has waited for the phases below this

  // How many have ended for one whose wait on `parity` succeeded.
  [[nodiscard]] CARVE_HOST_DEVICE u32 ended_for(u32 parity) const {
    return current - (current != first && current % 2 == parity % 2 ? 1 : 0);
  }
};

struct alignas(16) making {
  u64 moment;  // 0 once the barrier is invalidated
  u32 site;
  u32 thread;
};

struct alignas(16) barrier_users {
  u32 made_in;      // the interval of `making` again, in the sector that each use loads
  u32 heard_warps;  // that its channels have anything of
  u32 has_far_ones;
};

// An observation for each parity and warp follows it, and then as many horizons.
struct alignas(32) mbarrier {
  static constexpr u32 most = 128;  // in a block
  static constexpr u32 largest_count = (1U << 20) - 1;

  phase_state phases;
  barrier_users users;
  u64 outstanding;  // a tally
  u32 expected;     // bytes, in this phase
  making made;
  ticket last_load;  // none, if there was none since the init

  static CARVE_HOST_DEVICE constexpr u32 bytes(u32 warps) {
    return detail::round_up(
        sizeof(mbarrier) + 2 * warps * (sizeof(observation) + sizeof(shared_horizon)),
        alignof(mbarrier));
  }

  CARVE_HOST_DEVICE observation* sights_of(u32 phase, u32 warps) {
    return reinterpret_cast<observation*>(this + 1) + phase % 2 * warps;
  }
  CARVE_HOST_DEVICE shared_horizon* channel_of(u32 phase, u32 warps) {
    return reinterpret_cast<shared_horizon*>(sights_of(0, warps) + 2 * warps) + phase % 2 * warps;
  }
};

// In place of a barrier's slot, where the block has more than there is room for.
constexpr u32 untracked = mbarrier::most;

}  // namespace carve::checker
