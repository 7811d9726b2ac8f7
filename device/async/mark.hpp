// What plain accesses leave behind for copies and for other blocks to find. A mark is one store,
// with no lock: where two meet, one is lost, which can hide a conflict but never invent one.
#pragma once

#include "../clocks.hpp"

namespace carve::checker {

constexpr u32 granule_bytes = 16;

struct alignas(8) mark {
  // NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
  enum role : u32 { none, plain, atomic, kept_from_cell };

  static constexpr u32 intervals = 512;
  static constexpr u32 sweep_period = 480;  // before an interval's number comes round

  u32 who;
  u32 when;

  static constexpr u32 warp_bits = 31U << 23;
  static constexpr u32 interval_bits = (intervals - 1) << tick_bits;

  // What is known when the access is compiled. Of `bytes`, only the first run is kept.
  static CARVE_HOST_DEVICE mark blank(u32 site, u32 bytes, u32 kind) {
    const u32 first = lowest_bit(bytes);
    return {site | first << 28, (lowest_bit(~(bytes >> first)) - 1) << 26 | kind << 30};
  }

  [[nodiscard]] CARVE_HOST_DEVICE mark filled_in(u32 first_site, u32 address, u32 thread,
                                                 u32 interval, u32 tick) const {
    return {
        ((who + first_site) & site_mask) | thread << 18 | ((who & 0xF0000000) + (address << 28)),
        when | tick | (interval << tick_bits & interval_bits)};
  }

  // The mark of the same access at `address`, if this is one at the start of a granule.
  [[nodiscard]] CARVE_HOST_DEVICE mark at(u32 address) const {
    return {who + (address << 28), when};
  }

  [[nodiscard]] CARVE_HOST_DEVICE mark at_site(u32 site) const {
    return {(who & ~site_mask) | (site & site_mask), when};
  }
  [[nodiscard]] CARVE_HOST_DEVICE mark by_lane(u32 lane) const {
    return {(who & ~(31U << 18)) | lane << 18, when};
  }

  [[nodiscard]] CARVE_HOST_DEVICE mark as(u32 kind) const {
    return {who, when << 2 >> 2 | kind << 30};
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 is() const { return when >> 30; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 site() const { return who & site_mask; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 thread() const { return who >> 18 & 1023; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 warp() const { return thread() / lanes_per_warp; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 tick() const { return when & last_tick; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 bytes() const {
    return is() == none ? 0 : ((2U << (when >> 26 & 15)) - 1) << (who >> 28);
  }

  [[nodiscard]] CARVE_HOST_DEVICE bool is_of(u32 interval) const {
    return is() != none && (when >> 17 ^ interval) % intervals == 0;
  }

  // Given the interval that its thread is in by now.
  [[nodiscard]] CARVE_HOST_DEVICE u64 moment(u32 interval) const {
    return moment_of(interval - (interval - (when >> 17)) % intervals, tick());
  }
};

// Two marks stand for all of a place's: two threads, and of two warps if there are any.
struct alignas(16) mark_pair {
  mark marks[2];

  // A mark of an earlier interval goes first, and then one of the same warp. At a tie, lanes that
  // come at once spread over both, unless they would push out two other warps.
  [[nodiscard]] CARVE_HOST_DEVICE u32 place_for(mark now) const {
    const u32 lane_parity = 0x96696996 >> now.thread() % lanes_per_warp & 1;
    return place_for(now, lane_parity != 0);
  }

  // In operators that need no branch.
  [[nodiscard]] CARVE_HOST_DEVICE u32 place_for(mark now, bool at_tie) const {
    const auto is_old = [&](mark held) {
      return ((held.when ^ now.when) & mark::interval_bits) != 0;
    };
    const auto is_kin = [&](mark held) { return ((held.who ^ now.who) & mark::warp_bits) == 0; };
    const auto either = [](bool choice, bool one, bool other) {
      return ((u32{choice} & u32{one}) | (u32{!choice} & u32{other})) != 0;
    };
    const bool by_warp = either(is_kin(marks[0]), either(is_kin(marks[1]), at_tie, false),
                                either(is_kin(marks[1]), true, now.warp() % 2 != 0));
    return u32{either(is_old(marks[0]), either(is_old(marks[1]), at_tie, false),
                      either(is_old(marks[1]), true, by_warp))};
  }

  // Whether two lanes that came at once could take both places.
  [[nodiscard]] CARVE_HOST_DEVICE bool is_tied_for(mark now) const {
    return place_for(now, true) != place_for(now, false);
  }

  [[nodiscard]] CARVE_HOST_DEVICE bool is_empty() const {
    return (marks[0].when | marks[1].when) == 0;
  }
  [[nodiscard]] CARVE_HOST_DEVICE bool has_any_of(u32 interval) const {
    return (u32{marks[0].is_of(interval)} | u32{marks[1].is_of(interval)}) != 0;
  }

  // Whether two lanes of its warp have made the same access at the same moment.
  [[nodiscard]] CARVE_HOST_DEVICE bool has_two_like(mark now) const {
    const auto difference = [&](mark held) {
      return ((held.who ^ now.who) & (mark::warp_bits | site_mask)) | (held.when ^ now.when);
    };
    return (difference(marks[0]) | difference(marks[1])) == 0 &&
           marks[0].thread() != marks[1].thread();
  }

  // Cheaper, as an empty place may count.
  [[nodiscard]] CARVE_HOST_DEVICE bool may_have_any_of(u32 interval) const {
    const auto age = [&](mark held) {
      return (held.when ^ interval << tick_bits) & mark::interval_bits;
    };
    return detail::smaller(age(marks[0]), age(marks[1])) == 0;
  }

  // Where only barriers of blocks and warps order threads, a third warp adds nothing.
  [[nodiscard]] CARVE_HOST_DEVICE bool stands_for(mark now) const {
    return (((marks[0].when ^ now.when) | (marks[1].when ^ now.when)) & ~last_tick) == 0 &&
           ((marks[0].who ^ marks[1].who) & mark::warp_bits) != 0;
  }

  // For two lanes that come at once. `held` is what the pair has.
  CARVE_HOST_DEVICE void note_both(mark_pair held, mark now, mark other) {
    if (held.is_tied_for(now)) return poke(*this, {{now, other}});
    poke(marks[held.place_for(now, false)], now);
  }

  // Returns where it went.
  CARVE_HOST_DEVICE mark& note(mark now) {
    mark& place = marks[peek(*this, false).place_for(now)];
    poke(place, now);
    return place;
  }
};

}  // namespace carve::checker
