// Proxy fences. One must lie on the path from a plain access to a bulk copy or a wgmma, and any
// thread on that path may have made it.
#pragma once

#include "witness.cuh"

namespace carve::checker {

// Keeps what the fencer knows of `warp`. `fenced_before` has the warps of its last fence.
CARVE_DEVICE void keep_outlook(annex& tables, const clocks& time, const thread_clock& clock,
                               u32 fencer, u32 warp, u32 fenced_before) {
  horizon seen = time.horizon_of(clock, warp);
  if (warp == time.warp()) seen = seen.joined(time.own_warp_horizon(clock, 0));
  packed_horizon& kept = tables.outlook_of(fencer, warp);
  if (has_bit(fenced_before, warp))
    tables.old_outlook_of(warp).raise(clock.interval, peek(kept, false).unpacked());
  poke(kept, packed_horizon::of(seen));
}

// A warp whose lanes are in step leaves one record, of a tick that they all take on.
CARVE_DEVICE void fence_proxies(shadow& block, const clocks& time, thread_clock clock) {
  annex& tables = block.tables;
  const bool as_one = is_unanimous(clock.is_in_step() ? all_lanes : time.lane());
  const u32 fencer = as_one ? tables.whole_warp_of(time.thread) : time.thread;
  fence_history& history = tables.fences_of(fencer);
  u32& fenced_warps = tables.fenced_warps(fencer);
  const u64 previous = history.last;
  const u32 listed = fenced_warps;
  const u32 warps = clock.known_warps | u32{clock.floor() != 0 || clock.has_asides()}
                                            << time.warp();
  for_each_bit(as_one ? warps & 1U << time.lane() : warps, [&](u32 warp) {
    keep_outlook(tables, time, clock, fencer, warp, previous >> 32 == clock.interval ? listed : 0);
  });
  clock.tick = as_one ? next_tick(highest_of_warp(clock.tick)) : time.advance(clock);
  time.own().tick = clock.tick;
  poke(history, {clock.now(), previous});
  fenced_warps = warps;
}

// By `thread`, in the record of `fencer`. Only the last two fences are kept. The older stands for
// all before it, so it need not be known to the caller.
CARVE_DEVICE bool is_fenced_in(shadow& block, u32 fencer, u32 thread, mark left, u64 moment) {
  annex& tables = block.tables;
  const fence_history fences = peek(tables.fences_of(fencer), false);
  const u64 interval = moment >> 32;
  if (fences.last >> 32 < interval) return false;
  bool follows_previous = fences.previous > moment;
  bool follows_last = fences.last > moment;
  if (thread != left.thread() && fences.last >> 32 > interval) {
    follows_previous = fences.previous >> 32 >= interval;  // its outlook is gone
  } else if (thread != left.thread()) {
    const bool has_outlook = has_bit(fresh(tables.fenced_warps(fencer)), left.warp());
    const horizon seen = peek(tables.outlook_of(fencer, left.warp()), true).unpacked();
    const u32 lane = left.thread() % lanes_per_warp;
    follows_last = has_outlook && seen.covers(lane, left.tick());
    follows_previous = tables.old_outlook_of(left.warp()).covers(lane, moment) ||
                       fresh(tables.fences_of(fencer).last) != fences.last;
  }
  return follows_previous ||
         (follows_last && block.clocks_of(thread_rank()).knows_moment(thread, fences.last));
}

CARVE_COLD bool is_fenced_by(shadow* block_at, u32 thread, mark left, u64 moment) {
  use_standard_calls(is_fenced_by);
  shadow& block = in_global(block_at);
#pragma unroll 1
  for (u32 fencer = block.tables.whole_warp_of(thread);; fencer = thread) {
    if (is_fenced_in(block, fencer, thread, left, moment)) return true;
    if (fencer == thread) return false;
  }
}

// The usual answer, with no branch: the whole warp fenced after the access, and the caller knows
// that. `of_warps` are their fences. An empty mark needs none.
CARVE_DEVICE bool is_fenced_by_its_warp(const fence_history* of_warps, const clocks& time,
                                        const thread_clock& clock, mark left) {
  const u32 warp = left.when == 0 ? 0 : left.warp();
  const fence_history fences = peek(of_warps[warp], false);
  const u32 known =
      larger(warp == time.warp() ? clock.floor() : 0, time.horizon_of(clock, warp).all);
  const u64 moment = left.moment(clock.interval);
  const u64 needed = fences.previous > moment ? moment : fences.last;
  return (u32{left.when == 0} |
          (u32{fences.last > moment} & u32{needed < moment_of(clock.interval, known)})) != 0;
}

// By the thread that made the access, or by the caller.
CARVE_DEVICE bool is_surely_fenced(const witness& from, mark left) {
  const u64 moment = from.moment_of(left);
  return from.is_abroad() || left.tick() == last_tick ||
         is_fenced_by(from.home_at, left.thread(), left, moment) ||
         is_fenced_by(from.home_at, thread_rank(), left, moment);
}

CARVE_COLD bool is_fenced(witness from, mark left) {
  use_standard_calls(is_fenced);
  if (is_surely_fenced(from, left)) return true;
  const u32 warps = from.home().warps;
#pragma unroll 1
  for (u32 lane = 0; lane < lanes_per_warp; ++lane) {
#pragma unroll 1
    for (u32 warp = 0; warp < warps; ++warp) {
      if (is_fenced_by(from.home_at, warp * lanes_per_warp + lane, left, from.moment_of(left)))
        return true;
    }
  }
  return false;
}

}  // namespace carve::checker
