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
    tables.copies().old_outlooks[warp].raise(clock.interval, peek(kept, false).unpacked());
  poke(kept, packed_horizon::of(seen));
}

// A warp whose lanes are in step leaves one record, of a tick that they all take on.
CARVE_DEVICE void fence_proxies(shadow& block, const clocks& time, thread_clock clock) {
  annex& tables = block.tables;
  const bool as_one = is_unanimous(clock.is_in_step() ? all_lanes : time.lane());
  const u32 fencer = as_one ? tables.whole_warp_of(time.thread) : time.thread;
  fence_history& history = tables.fences_of(fencer);
  u32& fenced_warps = tables.fenced_warps(fencer);
  const fence_history before = peek(history, false);
  const u32 listed = fenced_warps;
  const u32 warps = clock.known_warps | u32{clock.floor() != 0 || clock.has_asides()}
                                            << time.warp();
  for_each_bit(as_one ? warps & 1U << time.lane() : warps, [&](u32 warp) {
    keep_outlook(tables, time, clock, fencer, warp,
                 before.interval() == clock.interval ? listed : 0);
  });
  clock.tick = as_one ? next_tick(highest_of_warp(clock.tick)) : time.advance(clock);
  time.own().tick = clock.tick;
  poke(history, before.with(clock.now()));
  fenced_warps = warps;
}

// By `thread`, in the record of `fencer`.
CARVE_DEVICE bool is_fenced_in(shadow& block, u32 fencer, u32 thread, mark left, u64 moment) {
  annex& tables = block.tables;
  const fence_history fences = peek(tables.fences_of(fencer), false);
  const bool is_writer = thread == left.thread();
  u64 needed = fences.first_after(is_writer ? moment : moment >> 32 << 32);
  if (needed == fence_history::never) return false;
  // Once the interval is over its outlooks are gone, and any fence in it may have known of the
  // access.
  if (!is_writer && fences.interval() == moment >> 32) {
    const u32 lane = left.thread() % lanes_per_warp;
    const bool follows_last =
        has_bit(fresh(tables.fenced_warps(fencer)), left.warp()) &&
        peek(tables.outlook_of(fencer, left.warp()), true).unpacked().covers(lane, left.tick());
    const bool may_follow_older =
        (fences.recent != 1 && tables.copies().old_outlooks[left.warp()].covers(lane, moment)) ||
        fresh(tables.fences_of(fencer).last) != fences.last;
    if (!follows_last && !may_follow_older) return false;
    if (!may_follow_older) needed = fences.last;
  }
  return block.clocks_of(thread_rank()).knows_moment(thread, needed);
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

// The usual answer: for each mark, its whole warp fenced after the access, and the caller knows
// that. `of_warps` are their fences.
CARVE_DEVICE bool are_fenced_by_their_warps(const fence_history* of_warps, const clocks& time,
                                            const thread_clock& clock, mark_pair writes) {
  // Mostly a block barrier has followed, and then one load tells.
  const auto is_long_fenced = [&](mark left) {
    const fence_history fences = peek(of_warps[left.warp() * u32{left.when != 0}], false);
    const u64 known = fences.interval() < clock.interval ? fences.last : fences.last_of_earlier();
    return u32{left.when == 0} | u32{known > left.moment(clock.interval)};
  };
  if ((is_long_fenced(writes.marks[0]) & is_long_fenced(writes.marks[1])) != 0) return true;
#pragma unroll 1
  for (u32 index = 0; index < 2; ++index) {
    const mark left = index == 0 ? writes.marks[0] : writes.marks[1];
    if (left.when == 0) continue;
    const u32 known = larger(left.warp() == time.warp() ? clock.floor() : 0,
                             time.horizon_of(clock, left.warp()).all);
    const u64 needed = peek(of_warps[left.warp()], false).first_after(left.moment(clock.interval));
    if (needed >= moment_of(clock.interval, known)) return false;
  }
  return true;
}

CARVE_DEVICE u32 likeliest_fencer(const witness& from, mark left) {
  return left.warp() * lanes_per_warp ^ from.home().tables.copies().fencers[left.warp()];
}

// By the thread that made the access, by the caller, or by whoever last did it for that warp.
CARVE_DEVICE bool is_surely_fenced(const witness& from, mark left) {
  const u64 moment = from.moment_of(left);
  return from.is_abroad() || left.tick() == last_tick ||
         is_fenced_by(from.home_at, left.thread(), left, moment) ||
         is_fenced_by(from.home_at, thread_rank(), left, moment) ||
         is_fenced_by(from.home_at, likeliest_fencer(from, left), left, moment);
}

CARVE_COLD bool is_fenced(witness from, mark left) {
  use_standard_calls(is_fenced);
  if (is_surely_fenced(from, left)) return true;
  annex& tables = from.home().tables;
  const u32 likeliest = likeliest_fencer(from, left);
#pragma unroll 1
  for (u32 distance = 0; distance < shadow::most_threads; ++distance) {
    const u32 thread = likeliest ^ distance;
    if (thread >= tables.threads || !is_fenced_by(from.home_at, thread, left, from.moment_of(left)))
      continue;
    tables.copies().fencers[left.warp()] = thread ^ left.warp() * lanes_per_warp;
    return true;
  }
  return false;
}

}  // namespace carve::checker
