// Proxy fences. One must lie on the path from a plain access to a bulk copy or a wgmma, and any
// thread on that path may have made it.
#pragma once

#include "witness.cuh"

namespace carve::checker {

// Keeps what the fencer knows of `warp`. `fenced_before` has the warps of its last fence.
CARVE_DEVICE void keep_outlook(annex& tables, const clocks& time, const thread_clock& clock,
                               u32 fencer, u32 warp, u32 fenced_before) {
  horizon seen = time.horizon_of(clock, warp);
  if (warp == time.warp())
    seen.all = time.known_lanes(clock) != 0 ? last_tick : larger(seen.all, clock.floor());
  outlook& kept = tables.outlook_of(fencer, warp);
  poke(kept, outlook::of(seen, has_bit(fenced_before, warp) ? kept.last : 0));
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
    const outlook seen = peek(tables.outlook_of(fencer, left.warp()), true);
    follows_last =
        has_outlook && outlook::covers(seen.last_of(left.thread() % lanes_per_warp), left.tick());
    follows_previous = (has_outlook && outlook::covers(seen.previous, left.tick())) ||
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

// The usual answer, which holds for all marks of one warp and moment: the whole warp fenced after
// the access, and the caller knows that.
CARVE_DEVICE bool is_fenced_by_its_warp(annex& tables, const clocks& time,
                                        const thread_clock& clock, mark left) {
  const fence_history fences = peek(tables.fences_of(tables.whole_warp_of(left.thread())), false);
  const u64 moment = left.moment(clock.interval);
  if (fences.last <= moment) return false;
  const u64 needed = fences.previous > moment ? moment : fences.last;
  if (needed >> 32 < clock.interval) return true;
  const u32 floor = left.warp() == time.warp() ? clock.floor() : 0;
  return needed < moment_of(clock.interval, larger(floor, time.horizon_of(clock, left.warp()).all));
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
