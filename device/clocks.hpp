// Which accesses of a block are ordered before which.
//
// Block barriers cut time into intervals, and everything in an earlier interval is ordered. Within
// one, a thread's tick advances whenever it may publish its accesses, and it keeps vector clocks:
// exact for the lanes of its warp, and a `horizon` for each other warp. Where these round, they
// round towards order, so they can miss a race but never invent one. Lanes that take their handoffs
// together have their horizons in common.
#pragma once

#include "relay.hpp"
#include "thread_clock.hpp"

namespace carve::checker {

// Places through which threads hand over: flags by a hash of their address, and two for each named
// barrier and for the cluster's.
constexpr u32 flag_channels = 32;
constexpr u32 cluster_channels = flag_channels + 2 * 16;
constexpr u32 channel_count = cluster_channels + 2;

CARVE_HOST_DEVICE constexpr u32 channel_of_flag(u32 address) {
  return (address >> 2 ^ address >> 7 ^ address >> 12) % flag_channels;
}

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
  thread_clock* threads_end;  // they run backwards from here
  u64* latest;  // for each warp: its highest tick that not all of its lanes took on together
  u32 own_index = thread;  // of its clock; a warp shares one where its lanes' cannot differ

  template <class T>
  [[nodiscard]] CARVE_HOST_DEVICE T* table(u32 bytes_a_warp, u32 index) const {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(latest) +
                                (warps * bytes_a_warp + index * static_cast<u32>(sizeof(T))));
  }

  // After `latest`, in this order.
  [[nodiscard]] CARVE_HOST_DEVICE shared_horizon* channel(u32 number) const {
    return table<shared_horizon>(zeroed_bytes(1, false), number * warps);
  }
  [[nodiscard]] CARVE_HOST_DEVICE u32& lane_tick(u32 owner, u32 lane) const {
    return *table<u32>(zeroed_bytes(1, true), lane * warps * lanes_per_warp + owner);
  }
  [[nodiscard]] CARVE_HOST_DEVICE asides& asides_at(u32 index) const {
    return *table<asides>(zeroed_bytes(1, true) + lane_ticks_bytes, index);
  }
  // The horizons of a thread of this warp, by warp.
  [[nodiscard]] CARVE_HOST_DEVICE packed_horizon* row_of(u32 owner, bool is_apart) const {
    return table<packed_horizon>(zeroed_bytes(1, true) + lane_ticks_bytes + asides_bytes,
                                 (is_apart ? warps + owner : warp()) * warps);
  }

  static constexpr u32 lane_ticks_bytes = lanes_per_warp * lanes_per_warp * sizeof(u32);
  static constexpr u32 asides_bytes = lanes_per_warp * sizeof(asides);

  // Of the memory at `latest`: what must start as zeros, and all of it.
  static CARVE_HOST_DEVICE constexpr u32 zeroed_bytes(u32 warps, bool with_channels) {
    constexpr u32 both =
        detail::round_up(sizeof(u64) + channel_count * sizeof(shared_horizon), alignof(asides));
    return warps * (with_channels ? both : sizeof(u64));
  }
  static CARVE_HOST_DEVICE constexpr u32 bytes(u32 warps) {
    return zeroed_bytes(warps, true) +
           warps * (lane_ticks_bytes + asides_bytes +
                    (lanes_per_warp + 1) * warps * sizeof(packed_horizon));
  }

  [[nodiscard]] CARVE_HOST_DEVICE thread_clock& of(u32 index) const {
    return *(threads_end - 1 - index);
  }
  [[nodiscard]] CARVE_HOST_DEVICE thread_clock& own() const { return of(own_index); }
  [[nodiscard]] CARVE_HOST_DEVICE u32 warp() const { return thread / lanes_per_warp; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 lane() const { return thread % lanes_per_warp; }
  [[nodiscard]] CARVE_HOST_DEVICE horizon horizon_of(const thread_clock& clock, u32 warp) const {
    packed_horizon seen = peek(row_of(thread, clock.is_apart())[warp], false);
    if (!has_bit(clock.known_warps, warp)) seen.ticks = 0;
    return seen.unpacked();
  }

  [[nodiscard]] CARVE_HOST_DEVICE asides asides_of(u32 index) const {
    return of(index).has_asides() ? asides_at(index) : asides{0, 0, 0, 0};
  }
  [[nodiscard]] CARVE_HOST_DEVICE asides own_asides() const { return asides_of(own_index); }
  [[nodiscard]] CARVE_HOST_DEVICE asides& change_asides() const {
    if (!own().has_asides()) asides_at(own_index) = {0, 0, 0, 0};
    own().standing |= thread_clock::with_asides;
    return asides_at(own_index);
  }
  [[nodiscard]] CARVE_HOST_DEVICE u32 known_lanes(const thread_clock& clock) const {
    return clock.has_asides() ? asides_at(own_index).known_lanes : 0;
  }

  // What warp barriers have taught it, and its own ticks below `until`.
  [[nodiscard]] CARVE_HOST_DEVICE horizon own_warp_horizon(const thread_clock& clock,
                                                           u32 until) const {
    const u32 lanes = known_lanes(clock);
    horizon near{clock.floor(), until, 1U << lane() | lanes};
    for_each_bit(lanes,
                 [&](u32 other) { near.some = larger(near.some, lane_tick(thread, other)); });
    return near;
  }

  // Whether what `other` did at `tick` of this interval is ordered before this thread's next step.
  [[nodiscard]] CARVE_HOST_DEVICE bool knows(const thread_clock& clock, u32 other, u32 tick) const {
    const u32 other_warp = other / lanes_per_warp;
    const u32 other_lane = other % lanes_per_warp;
    if (other_warp == warp()) {
      if (other == thread || tick < clock.floor()) return true;
      if (has_bit(known_lanes(clock), other_lane) && tick < lane_tick(thread, other_lane))
        return true;
    }
    return has_bit(clock.known_warps, other_warp) &&
           horizon_of(clock, other_warp).covers(other_lane, tick);
  }

  // The same of any moment. Once a clock has run out, all is taken to be ordered.
  [[nodiscard]] CARVE_HOST_DEVICE bool knows_moment(const thread_clock& clock, u32 other,
                                                    u64 moment) const {
    const auto tick = static_cast<u32>(moment);
    return moment >> 32 < clock.interval || tick == last_tick || knows(clock, other, tick);
  }
  [[nodiscard]] CARVE_HOST_DEVICE bool knows_moment(u32 other, u64 moment) const {
    return knows_moment(own(), other, moment);
  }

  [[nodiscard]] CARVE_HOST_DEVICE u64 now() const { return own().now(); }

  CARVE_HOST_DEVICE void pass_block_barrier() const { own() = clock_at(own().interval + 1); }

  // The first half of a warp barrier, after all of `mask` have arrived. `are_alike` if they are a
  // whole warp, and all know the same of other warps.
  [[nodiscard]] CARVE_HOST_DEVICE lesson learn_from(u32 mask, bool are_alike = false) const {
    const thread_clock clock = own();
    lesson learned{clock.floor(), known_lanes(clock), clock.known_warps};
    if (mask == all_lanes) {
      const u64 highest = load(latest + warp());
      learned.floor = next_tick(static_cast<u32>(larger(highest, clock.now())));
      if (are_alike || highest < moment_of(clock.interval, clock.floor()))
        return {learned.floor, 0, learned.known_warps};
    }
    for_each_bit(mask & ~(1U << lane()), [&](u32 other_lane) {
      const u32 other = warp() * lanes_per_warp + other_lane;
      const thread_clock theirs = of(other);
      if (theirs.interval != clock.interval) return;  // it has exited
      const packed_horizon* from = row_of(other, theirs.is_apart());
      for_each_bit(theirs.is_apart() || own().is_apart() ? theirs.known_warps : 0, [&](u32 warp) {
        learn_of(warp, from[warp].unpacked(), go_apart(own()), learned.known_warps);
      });
      if (mask == all_lanes) return;
      learn(learned.known_lanes, other_lane, next_tick(theirs.tick));
      for_each_bit(asides_of(other).known_lanes & ~mask,
                   [&](u32 third) { learn(learned.known_lanes, third, lane_tick(other, third)); });
    });
    if (mask == all_lanes) learned.known_lanes = 0;
    return learned;
  }

  // The second half, after all of them have done the first.
  CARVE_HOST_DEVICE void pass_warp_barrier(u32 mask, const lesson& learned) const {
    if (learned.known_lanes != known_lanes(own()))
      change_asides().known_lanes = learned.known_lanes;
    thread_clock clock = own();
    clock.known_warps = learned.known_warps;
    clock.tell(0);
    if (mask == all_lanes) {
      clock.rise_to(learned.floor);
    } else {
      advance(clock);
    }
    own() = clock;
  }

  // After a barrier of the whole warp, whose lanes now know the same.
  CARVE_HOST_DEVICE void come_together() const {
    if (!is_unanimous(own().known_warps)) return;
    if (has_bit(own().known_warps, lane()))
      row_of(thread, false)[lane()] = packed_horizon::of(horizon_of(own(), lane()));
    own().standing &= ~thread_clock::apart;
  }

  CARVE_HOST_DEVICE void fence() const {
    asides& rest = change_asides();
    rest.fenced = advance();
    for_each_bit(rest.observed, [&](u32 channel) { acquire(channel); });
    rest.observed = 0;
  }

  // Before an atomic write. A relaxed one publishes what came before the last fence.
  CARVE_HOST_DEVICE void write_flag(u32 channel, bool releases) const {
    const u32 until = releases ? advance() : own_asides().fenced;
    if (until != 0) publish(channel, until);
  }

  // After an atomic read. A relaxed one counts from the next fence.
  CARVE_HOST_DEVICE void read_flag(u32 channel, bool acquires) const {
    if (acquires) {
      acquire(channel);
    } else {
      change_asides().observed |= 1U << channel;
    }
  }

  // All that this thread knows, and its own ticks below `until`.
  CARVE_HOST_DEVICE void publish(shared_horizon* to, u32 until) const {
    const thread_clock clock = own();
    publish<false>(clock, to, until, clock.known_warps);
  }
  CARVE_HOST_DEVICE void publish(u32 number, u32 until) const { publish(channel(number), until); }

  // All so far. A channel is not told the same horizons twice running, so it has a `name`. A thread
  // that `is_idle` since the last barrier of its whole warp has no ticks of its own to tell of.
  template <bool InBatches>
  CARVE_HOST_DEVICE void release(thread_clock clock, shared_horizon* to, u32 name,
                                 bool is_idle) const {
    const u32 news = name == clock.told() ? 0 : clock.known_warps;
    const u32 until = is_idle ? 0 : advance(clock);
    clock.tell(name);
    own() = clock;
    publish<InBatches>(clock, to, until, news);
  }

  CARVE_HOST_DEVICE void acquire(const shared_horizon* from) const {
    const thread_clock clock = own();
    acquire<false>(clock, from, ~0U, acts_as_one(clock, from));
  }
  CARVE_HOST_DEVICE void acquire(u32 number) const { acquire(channel(number)); }

  // Batches are faster for a lone lane, but take many registers.
  template <bool InBatches>
  CARVE_HOST_DEVICE void acquire(thread_clock clock, const shared_horizon* from, u32 of_warps,
                                 bool as_one) const {
    of_warps &= ~0U >> (32 - warps);
    packed_horizon* row = as_one ? row_of(thread, false) : go_apart(clock);
    u32 known = clock.known_warps;
    if (as_one) {
      of_warps &= 1U << lane();
    } else if (InBatches) {
      of_warps = hear_in_batches(of_warps, from, clock.interval, row, known);
    }
    for_each_bit(of_warps, [&](u32 other) { hear_of(other, from, clock.interval, row, known); });
    clock.known_warps = as_one ? lanes_where(has_bit(known, lane())) : known;
    if (!as_one) raise_latest(clock);
    clock.tell(0);
    own() = clock;
  }

  // Whether the whole warp is at one channel with its horizons in common. Each lane then takes one.
  [[nodiscard]] CARVE_HOST_DEVICE bool acts_as_one(const thread_clock& clock,
                                                   const shared_horizon* at) const {
    return is_unanimous(clock.is_apart() ? lane() : low_bits_of(at) | 1U << 31);
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): it is called for its effect
  CARVE_HOST_DEVICE u32 advance() const {
    own().tell(0);
    return advance(own());
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): as above
  CARVE_HOST_DEVICE u32 advance(thread_clock& clock) const {
    const u32 tick = clock.tick = next_tick(clock.tick);
    raise_latest(clock);
    return tick;
  }

 private:
  CARVE_HOST_DEVICE void raise_latest(const thread_clock& clock) const {
    if (!is_unanimous(clock.tick) || lane() == 0) raise_to(latest + warp(), clock.now());
  }

  static CARVE_HOST_DEVICE u32 low_bits_of(const void* at) {
    return static_cast<u32>(reinterpret_cast<u64>(at));
  }

  // Of its horizons, those of the warps in `news`.
  template <bool InBatches>
  CARVE_HOST_DEVICE void publish(const thread_clock& clock, shared_horizon* to, u32 until,
                                 u32 news) const {
    const packed_horizon* row = row_of(thread, clock.is_apart());
    if (acts_as_one(clock, to)) {
      news &= 1U << lane();
    } else if (InBatches) {
      news = tell_in_batches(news, row, to, clock.interval);
    }
    to[warp()].raise(clock.interval, own_warp_horizon(clock, until));
    for_each_bit(news, [&](u32 other) {
      to[other].raise(clock.interval, peek(row[other], false).unpacked());
    });
  }

  // Before a lane learns anything alone.
  [[nodiscard]] CARVE_HOST_DEVICE packed_horizon* go_apart(thread_clock& clock) const {
    packed_horizon* row = row_of(thread, true);
    if (clock.is_apart()) return row;
    for_each_bit(clock.known_warps, [&](u32 other) { row[other] = row_of(thread, false)[other]; });
    clock.standing |= thread_clock::apart;
    return row;
  }

  CARVE_HOST_DEVICE void learn(u32& known, u32 other_lane, u32 until) const {
    u32& mine = lane_tick(thread, other_lane);
    mine = has_bit(known, other_lane) ? larger(mine, until) : until;
    known |= 1U << other_lane;
  }
};

}  // namespace carve::checker
