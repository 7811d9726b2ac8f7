// Moves horizons between a thread's row of them and a channel. `known` has a bit for each of the
// row's that holds a value.
#pragma once

#include "horizon.hpp"

namespace carve::checker {

CARVE_HOST_DEVICE void learn_of(u32 warp, horizon seen, packed_horizon* row, u32& known) {
  packed_horizon mine = peek(row[warp], false);
  if (!has_bit(known, warp)) mine.ticks = 0;
  poke(row[warp], packed_horizon::of(mine.unpacked().joined(seen)));
  known |= u32{(seen.all | seen.some) != 0} << warp;
}

CARVE_HOST_DEVICE void hear_of(u32 warp, const shared_horizon* from, u32 interval,
                               packed_horizon* row, u32& known) {
  const auto current = [&](const u64& field) {
    const u64 stamped = peek(field, false);
    return static_cast<u32>(stamped >> 32) == interval ? static_cast<u32>(stamped) : 0;
  };
  const shared_horizon& told = from[warp];
  learn_of(warp, {current(told.all), current(told.some), current(told.lanes)}, row, known);
}

// A lone lane pays for each branch and each load that it waits for. So it moves horizons in
// batches, where they have no lanes ahead of the rest. Both functions return those of `warps` that
// are left.
constexpr u32 relay_batch = 4;

// The highest of `warps` if it would have a batch to itself, as a producer's does. Otherwise 0.
CARVE_HOST_DEVICE u32 odd_one_out(u32 warps) {
  const u32 highest = warps == 0 ? 0 : highest_bit(warps);
  const u32 first = highest / relay_batch * relay_batch;
  return warps >> first << first == 1U << highest ? 1U << highest : 0;
}

CARVE_HOST_DEVICE u32 tell_in_batches(u32 warps, const packed_horizon* row, shared_horizon* to,
                                      u32 interval) {
  u32 left = odd_one_out(warps);
  warps ^= left;
  CARVE_DO_NOT_UNROLL
  for (u32 first = 0; warps != 0;
       warps >>= relay_batch, first += relay_batch, row += relay_batch, to += relay_batch) {
    u32 ticks[relay_batch];
    for (u32 each = 0; each < relay_batch; ++each)
      ticks[each] = has_bit(warps, each) ? row[each].ticks : 0;
    for (u32 each = 0; each < relay_batch; ++each) {
      raise_to(&to[has_bit(warps, each) ? each : 0].all,
               moment_of(interval, ticks[each] & last_tick));
      left |= u32{ticks[each] > last_tick} << each << first;
    }
  }
  return left;
}

CARVE_HOST_DEVICE u32 hear_in_batches(u32 warps, const shared_horizon* from, u32 interval,
                                      packed_horizon* row, u32& known) {
  u32 left = odd_one_out(warps);
  warps ^= left;
  CARVE_DO_NOT_UNROLL
  for (u32 first = 0; warps != 0;
       warps >>= relay_batch, first += relay_batch, row += relay_batch, from += relay_batch) {
    u64 all[relay_batch];
    u64 some[relay_batch];
    u32 mine[relay_batch];
    for (u32 each = 0; each < relay_batch; ++each) {
      all[each] = peek(from[each].all, false);
      some[each] = peek(from[each].some, false);
      mine[each] = peek(row[each], false).ticks;
    }
    for (u32 each = 0; each < relay_batch; ++each) {
      const u32 bit = 1U << each << first;
      const u32 had = (known & bit) != 0 ? mine[each] : 0;
      const bool is_simple = some[each] <= all[each] && had <= last_tick;
      const bool is_news = all[each] > moment_of(interval, had) && all[each] >> 32 == interval;
      if (has_bit(warps, each) && !is_simple) left |= bit;
      if (!has_bit(warps, each) || !is_simple || !is_news) continue;
      poke(row[each], {static_cast<u32>(all[each]), 0});
      known |= bit;
    }
  }
  return left;
}

}  // namespace carve::checker
