// What a thread learns from a wait on an mbarrier, and which loads nobody has waited for.
#pragma once

#include "roster.cuh"

namespace carve::checker {

// Returns whether any phase has ended.
template <bool InBatches>
CARVE_DEVICE bool learn_of_phase(encounter met, u32 parity) {
  const clocks& time = met.time;
  mbarrier& barrier = *met.barrier;
  const u32 ended = met.phases.ended_for(parity);
  observation& sight = barrier.sights_of(parity, time.warps)[time.warp()];
  const observation before = peek(barrier.sights_of(parity + 1, time.warps)[time.warp()], false);
  const observation held = peek(sight, false);
  if (ended == met.phases.first) return false;
  const bool as_one =
      is_unanimous(met.clock.is_apart() ? time.lane() : 1U << 31 | ended << 7 | met.slot);
  // A thread that skips a phase learns of it too, and of more than it should.
  bool has_skipped = ended - met.phases.first > 1 && !before.shows(ended - 2, 1U << time.lane());
  // A warp's sight has one moment, which must not come before what its busiest lane has handed
  // over.
  if (as_one || is_warp_whole()) met.clock.tick = highest_of_warp(met.clock.tick);
  if (as_one) {
    has_skipped = __any_sync(all_lanes, has_skipped) != 0;
    poke(sight, held.with_whole_warp(ended, met.clock.now()));
  } else {
    sight.add(ended, 1U << time.lane(), met.clock.now());
  }
  if (met.phases.observed < ended && (!as_one || time.lane() == 0))
    raise_to(&barrier.phases.observed, ended);
#pragma unroll 1
  for (;; has_skipped = false, ++parity, met.clock = time.own()) {
    time.acquire<InBatches>(met.clock, barrier.channel_of(parity, time.warps),
                            met.users.heard_warps, as_one);
    if (!has_skipped) return true;
  }
}

CARVE_DEVICE bool has_far_users(shadow& block, u32 slot) {
  return is_far(block) && fresh(block.tables.mbarrier_at(slot).users.has_far_ones) != 0;
}

// After a wait on `parity` has succeeded.
CARVE_DEVICE void observe(shadow& block, u32 slot, u32 address, u32 parity) {
  if (slot == untracked) block.clocks_of(thread_rank()).acquire(channel_of_flag(address));
  const bool hears = slot == untracked ? is_far(block)
                                       : learn_of_phase<false>(
                                             encounter::with(block, thread_rank(), slot), parity) &&
                                             has_far_users(block, slot);
  if (hears) hear_from_abroad(&block, &block, slot);
}

// The same where no call is needed. Otherwise false, and it has done nothing.
template <bool InBatches>
CARVE_DEVICE bool observe_quickly(shadow& block, u32 thread, u32 address, u32 parity) {
  const clocks time = block.ticking_clocks_of(thread);
  mbarrier& barrier = block.tables.mbarrier_at(likeliest_slot(address));
  if (is_warp_whole()) {
    // Its lanes fetch all of the barrier at once, a sector each.
    const u32 offset = detail::smaller(time.lane() * sector_bytes, block.tables.mbarrier_bytes);
    warm<1, 1>(reinterpret_cast<const char*>(&barrier) + offset, &time.own());
  } else {
    warm<1, 1, 7>(&barrier, &time.own(), barrier.channel_of(parity, time.warps));
  }
  bool is_found = false;
  const encounter met = encounter::at(block, thread, address, is_found);
  if (!is_found || (is_far(block) && met.users.has_far_ones != 0)) return false;
  learn_of_phase<InBatches>(met, parity);
  return true;
}

// By the block's last thread.
CARVE_DEVICE void check_loads_are_over(shadow& block) {
  for_each_mbarrier(block, [&](const mbarrier& barrier) {
    const phase_state phases = peek(barrier.phases, true);
    const ticket last = peek(barrier.last_load, true);
    if (last.is_none() || last.phase(phases.current) < phases.observed) return;
    const witness from{&block, &block, last.site(), 0};
    report(&block, sighting::never_awaited, last.site(), from.party(last.thread(), last.rank()), {},
           {});
  });
}

}  // namespace carve::checker
