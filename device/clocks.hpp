// Which accesses of a block are ordered before which.
//
// Block barriers cut time into intervals, and everything in an earlier interval is ordered. Within
// one, a thread's tick advances whenever it may publish its accesses, and it keeps vector clocks:
// exact for the lanes of its warp, and a `horizon` for each other warp. Where these round, they
// round towards order, so they can miss a race but never invent one.
#pragma once

#include "atomics.hpp"

#include <carve/detail/arithmetic.hpp>

namespace carve::checker {

using detail::larger;

constexpr u32 lanes_per_warp = 32;
constexpr u32 all_lanes = 0xFFFFFFFF;
constexpr int tick_bits = 17;
constexpr u32 last_tick = (1U << tick_bits) - 1;

// Places through which threads hand over: flags by a hash of their address, two for each named
// barrier and for the cluster's, and one for all that was handed to other blocks.
constexpr u32 flag_channels = 32;
constexpr u32 cluster_channels = flag_channels + 2 * 16;
constexpr u32 abroad_channel = cluster_channels + 2;
constexpr u32 channel_count = abroad_channel + 1;

// A moment in a thread's life is its interval in the high half, and its tick in the low.
CARVE_HOST_DEVICE constexpr u64 moment_of(u32 interval, u32 tick) {
  return u64{interval} << 32 | tick;
}

CARVE_HOST_DEVICE constexpr u32 channel_of_flag(u32 address) {
  return (address >> 2 ^ address >> 7 ^ address >> 12) % flag_channels;
}

// Of one warp: every lane's ticks below `all`, and those of `lanes` below `some`.
struct horizon {
  u32 all;
  u32 some;
  u32 lanes;

  [[nodiscard]] CARVE_HOST_DEVICE bool covers(u32 lane, u32 tick) const {
    return tick < all || (tick < some && has_bit(lanes, lane));
  }

  [[nodiscard]] CARVE_HOST_DEVICE horizon joined(const horizon& other) const {
    const u32 both = larger(all, other.all);
    return {both, larger(some, other.some),
            (some > both ? lanes : 0) | (other.some > both ? other.lanes : 0)};
  }
};

// A horizon that many threads raise at once. Each field's high half is its interval.
struct shared_horizon {
  u64 all;
  u64 some;
  u64 lanes;
};

struct alignas(16) thread_clock {
  u32 interval = 1;
  u32 tick = 0;
  u32 floor = 0;        // the tick after the last barrier of the whole warp
  u32 known_lanes = 0;  // which of its lane ticks hold a value
  u32 known_warps = 0;  // which of its horizons do
  u32 fenced = 0;       // the tick after its last fence, or 0
  u32 observed = 0;     // channels that it has read since then
  u32 caller = 0;       // one more than the site of its last call of an atomic function
};

// What a lane has learned at a warp barrier, and may store once all of them have.
struct lesson {
  u32 floor;
  u32 known_lanes;
  u32 known_warps;
};

// A block's clocks, as one of its threads uses them.
struct clocks {
  u32 thread;
  u32 warps;
  thread_clock* threads;
  u64* latest;  // for each warp: its highest tick that came from no barrier of the whole warp
  u32 own_index = thread;  // of its clock; a warp shares one where its lanes' cannot differ

  // After `latest`, in this order.
  [[nodiscard]] CARVE_HOST_DEVICE shared_horizon* channels() const {
    return reinterpret_cast<shared_horizon*>(latest + warps);
  }
  [[nodiscard]] CARVE_HOST_DEVICE u32& lane_tick(u32 owner, u32 lane) const {
    return reinterpret_cast<u32*>(channels() +
                                  channel_count * warps)[lane * warps * lanes_per_warp + owner];
  }
  [[nodiscard]] CARVE_HOST_DEVICE horizon& horizon_of(u32 owner, u32 other_warp) const {
    return reinterpret_cast<horizon*>(
        &lane_tick(0, lanes_per_warp))[other_warp * warps * lanes_per_warp + owner];
  }

  // Of the memory at `latest`: what must start as zeros, and all of it.
  static CARVE_HOST_DEVICE constexpr u32 zeroed_bytes(u32 warps, bool with_channels) {
    return warps * (sizeof(u64) + (with_channels ? channel_count * sizeof(shared_horizon) : 0));
  }
  static CARVE_HOST_DEVICE constexpr u32 bytes(u32 warps) {
    return zeroed_bytes(warps, true) +
           warps * lanes_per_warp * (lanes_per_warp * sizeof(u32) + warps * sizeof(horizon));
  }

  [[nodiscard]] CARVE_HOST_DEVICE thread_clock& own() const { return threads[own_index]; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 warp() const { return thread / lanes_per_warp; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 lane() const { return thread % lanes_per_warp; }

  // Whether what `other` did at `tick` of this interval is ordered before this thread's next step.
  [[nodiscard]] CARVE_HOST_DEVICE bool knows(u32 other, u32 tick) const {
    const u32 other_warp = other / lanes_per_warp;
    const u32 other_lane = other % lanes_per_warp;
    if (other_warp == warp()) {
      if (other == thread || tick < own().floor) return true;
      if (has_bit(own().known_lanes, other_lane) && tick < lane_tick(thread, other_lane))
        return true;
    }
    return has_bit(own().known_warps, other_warp) &&
           horizon_of(thread, other_warp).covers(other_lane, tick);
  }

  // The same of any moment. Once a clock has run out, all is taken to be ordered.
  [[nodiscard]] CARVE_HOST_DEVICE bool knows_moment(u32 other, u64 moment) const {
    const auto tick = static_cast<u32>(moment);
    return moment >> 32 < own().interval || tick == last_tick || knows(other, tick);
  }

  [[nodiscard]] CARVE_HOST_DEVICE u64 now() const { return stamp(own().tick); }

  CARVE_HOST_DEVICE void pass_block_barrier() const { own() = {own().interval + 1}; }

  // The first half of a warp barrier, after all of `mask` have arrived. `are_alike` if they are a
  // whole warp, and all know the same of other warps.
  [[nodiscard]] CARVE_HOST_DEVICE lesson learn_from(u32 mask, bool are_alike = false) const {
    lesson learned{own().floor, own().known_lanes, own().known_warps};
    if (mask == all_lanes) {
      const u64 highest = load(latest + warp());
      if (highest < stamp(own().floor)) return {next(own().floor), 0, learned.known_warps};
      learned.floor = next(static_cast<u32>(highest));
      if (are_alike) return {learned.floor, 0, learned.known_warps};
    }
    for_each_bit(mask & ~(1U << lane()), [&](u32 other_lane) {
      const u32 other = warp() * lanes_per_warp + other_lane;
      const thread_clock& theirs = threads[other];
      if (theirs.interval != own().interval) return;  // it has exited
      for_each_bit(theirs.known_warps, [&](u32 other_warp) {
        learn(learned.known_warps, other_warp, horizon_of(other, other_warp));
      });
      if (mask == all_lanes) return;
      learn(learned.known_lanes, other_lane, next(theirs.tick));
      for_each_bit(theirs.known_lanes & ~mask,
                   [&](u32 third) { learn(learned.known_lanes, third, lane_tick(other, third)); });
    });
    if (mask == all_lanes) learned.known_lanes = 0;
    return learned;
  }

  // The second half, after all of them have done the first.
  CARVE_HOST_DEVICE void pass_warp_barrier(u32 mask, const lesson& learned) const {
    own().known_lanes = learned.known_lanes;
    own().known_warps = learned.known_warps;
    if (mask == all_lanes) {
      own().tick = own().floor = learned.floor;
    } else {
      advance();
    }
  }

  CARVE_HOST_DEVICE void fence() const {
    own().fenced = advance();
    for_each_bit(own().observed, [&](u32 channel) { acquire(channel); });
    own().observed = 0;
  }

  // Before an atomic write. A relaxed one publishes what came before the last fence.
  CARVE_HOST_DEVICE void write_flag(u32 channel, bool releases) const {
    const u32 until = releases ? advance() : own().fenced;
    if (until != 0) publish(channel, until);
  }

  // After an atomic read. A relaxed one counts from the next fence.
  CARVE_HOST_DEVICE void read_flag(u32 channel, bool acquires) const {
    if (acquires) {
      acquire(channel);
    } else {
      own().observed |= 1U << channel;
    }
  }

  // All that this thread knows, and its own ticks below `until`.
  CARVE_HOST_DEVICE void publish(u32 channel, u32 until) const {
    publish(channels() + channel * warps, until);
  }
  CARVE_HOST_DEVICE void publish(shared_horizon* channel, u32 until) const {
    horizon near{own().floor, until, 1U << lane() | own().known_lanes};
    for_each_bit(own().known_lanes,
                 [&](u32 other) { near.some = larger(near.some, lane_tick(thread, other)); });
    raise(channel[warp()], near);
    for_each_bit(own().known_warps,
                 [&](u32 other) { raise(channel[other], horizon_of(thread, other)); });
  }

  CARVE_HOST_DEVICE void acquire(u32 channel) const { acquire(channels() + channel * warps); }
  CARVE_HOST_DEVICE void acquire(const shared_horizon* channel, u32 of_warps = ~0U) const {
    u32 known = own().known_warps;
    for_each_bit(of_warps & ~0U >> (32 - warps), [&](u32 other) {
      const shared_horizon& from = channel[other];
      const horizon seen{current(from.all), current(from.some), current(from.lanes)};
      if ((seen.all | seen.some) != 0) learn(known, other, seen);
    });
    own().known_warps = known;
    if (known != 0) raise_latest();
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): it is called for its effect
  CARVE_HOST_DEVICE u32 advance() const {
    own().tick = next(own().tick);
    raise_latest();
    return own().tick;
  }

 private:
  static CARVE_HOST_DEVICE u32 next(u32 tick) { return tick < last_tick ? tick + 1 : last_tick; }

  CARVE_HOST_DEVICE void raise_latest() const {
    if (!is_unanimous(now()) || lane() == 0) raise_to(latest + warp(), now());
  }

  [[nodiscard]] CARVE_HOST_DEVICE u64 stamp(u32 value) const {
    return moment_of(own().interval, value);
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 current(const u64& stamped) const {
    const u64 value = peek(stamped, false);
    return value >> 32 == own().interval ? static_cast<u32>(value) : 0;
  }

  CARVE_HOST_DEVICE void learn(u32& known, u32 other_lane, u32 until) const {
    u32& mine = lane_tick(thread, other_lane);
    mine = has_bit(known, other_lane) ? larger(mine, until) : until;
    known |= 1U << other_lane;
  }

  CARVE_HOST_DEVICE void learn(u32& known, u32 other_warp, const horizon& seen) const {
    horizon& mine = horizon_of(thread, other_warp);
    mine = has_bit(known, other_warp) ? mine.joined(seen) : seen;
    known |= 1U << other_warp;
  }

  CARVE_HOST_DEVICE void raise(shared_horizon& to, const horizon& seen) const {
    raise_to(&to.all, stamp(seen.all));
    if (seen.some <= seen.all) return;
    raise_to(&to.some, stamp(seen.some));
    raise_to(&to.lanes, stamp(0));
    set_bits(&to.lanes, seen.lanes);
  }
};

}  // namespace carve::checker
