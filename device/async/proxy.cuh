// Proxy fences. One must lie on the path from a plain access to a bulk copy or a wgmma, and any
// thread on that path may have made it.
#pragma once

#include "witness.cuh"

namespace carve::checker {

CARVE_DEVICE void fence_proxies(shadow& block) {
  const clocks time = block.clocks_of(thread_rank());
  fence_history& fences = block.tables.fences_of(time.thread);
  const u64 previous = fences.last;
  const thread_clock clock = time.own();
  for_each_bit(clock.known_warps, [&](u32 warp) {
    const horizon seen = time.horizon_of(time.thread, warp);
    block.tables.outlook(time.thread, warp) = larger(seen.all, seen.some);
  });
  u32& of_own = block.tables.outlook(time.thread, time.warp());
  of_own = clock.known_lanes != 0
               ? last_tick
               : larger(clock.floor, has_bit(clock.known_warps, time.warp()) ? of_own : 0);
  time.advance();
  poke(fences, {time.now(), previous});
  block.tables.fenced_warps(time.thread) = clock.known_warps | 1U << time.warp();
}

// Only a thread's last two fences are kept. The older stands for all before it, so it need not be
// known to the caller.
CARVE_DEVICE bool is_fenced_by(shadow& block, u32 fencer, mark left, u64 moment) {
  const fence_history fences = peek(block.tables.fences_of(fencer), false);
  if (fences.last >> 32 < moment >> 32) return false;
  bool follows_previous = fences.previous > moment;
  bool follows_last = fences.last > moment;
  if (fencer != left.thread()) {
    const bool knew = fences.last >> 32 > moment >> 32 ||
                      (has_bit(fresh(block.tables.fenced_warps(fencer)), left.warp()) &&
                       left.tick() < fresh(block.tables.outlook(fencer, left.warp()))) ||
                      fresh(block.tables.fences_of(fencer).last) != fences.last;
    follows_last = knew;
    follows_previous = knew && fences.previous >> 32 >= moment >> 32 && fencer != thread_rank();
  }
  return follows_previous ||
         (follows_last && block.clocks_of(thread_rank()).knows_moment(fencer, fences.last));
}

// By the thread that made the access, or by the caller.
CARVE_DEVICE bool is_surely_fenced(const witness& from, mark left) {
  const u64 moment = from.moment_of(left);
  return from.is_abroad() || left.tick() == last_tick ||
         is_fenced_by(from.home(), left.thread(), left, moment) ||
         is_fenced_by(from.home(), thread_rank(), left, moment);
}

CARVE_COLD bool is_fenced(witness from, mark left) {
  use_standard_calls(is_fenced);
  if (is_surely_fenced(from, left)) return true;
  const u32 warps = from.home().warps;
#pragma unroll 1
  for (u32 lane = 0; lane < lanes_per_warp; ++lane) {
#pragma unroll 1
    for (u32 warp = 0; warp < warps; ++warp) {
      if (is_fenced_by(from.home(), warp * lanes_per_warp + lane, left, from.moment_of(left)))
        return true;
    }
  }
  return false;
}

}  // namespace carve::checker
