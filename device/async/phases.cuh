// Counts arrivals and bytes towards the phases of an mbarrier's shadow.
#pragma once

#include "roster.cuh"

namespace carve::checker {

CARVE_DEVICE phase_counts counts_of(const mbarrier& barrier, tally open) {
  const phase_state phases = peek(barrier.phases, true);
  const u32 expected = fresh(barrier.expected);
  return {phases.current - phases.first, phases.count - open.arrivals(), phases.count, expected,
          expected - open.bytes()};
}

// With the barrier's counts, and for a deadlock where each warp stands.
CARVE_COLD void report_phase(witness from, u32 what, u32 address, phase_counts counts) {
  use_standard_calls(report_phase);
  report_with(from.home_at, what, from.site, thread_rank(), from.spot(address), {},
              [&](barrier_scene& seen) {
                seen.phase = counts;
                seen.warps = what == sighting::deadlock ? from.home().warps : 0;
#pragma unroll 1
                for (u32 warp = 0; what == sighting::deadlock && warp < from.home().warps; ++warp) {
                  const warp_state& state = from.home().tables.barriers().warps[warp];
                  seen.stands[warp] = fresh(state.polling) != 0 ? fresh(state.polls_at)
                                      : fresh(state.exited) == lanes_in(warp)
                                          ? stand::exited
                                          : fresh(state.at_barrier);
                }
              });
}

struct contribution {
  u32 arrivals;
  u32 expected;  // bytes
  u32 issued;
  u32 how;  // a manner

  [[nodiscard]] CARVE_DEVICE bool releases() const {
    return arrivals != 0 || issued != 0 || (how & awaits_copies) != 0;
  }
  [[nodiscard]] CARVE_DEVICE tally change() const {
    return tally::of(-static_cast<int>(arrivals), static_cast<int>(expected - issued));
  }
};

struct counted {
  u32 slot;
  u32 phase;  // that it was counted in
};

CARVE_DEVICE u32 channel_name(const encounter& met) {
  return 1 + 2 * met.slot + met.phases.current % 2;
}

template <bool InBatches>
CARVE_DEVICE void release_to(const encounter& met, bool is_idle) {
  const u32 warps = met.clock.known_warps | 1U << met.time.warp();
  if ((warps & ~met.users.heard_warps) != 0) set_bits(&met.barrier->users.heard_warps, warps);
  met.time.release<InBatches>(met.clock,
                              met.barrier->channel_of(met.phases.current, met.time.warps),
                              channel_name(met), is_idle);
}

// Returns what the phase still waits for.
CARVE_DEVICE tally add_to(mbarrier& barrier, tally change, u32 expected) {
  if (expected != 0) increase(&barrier.expected, expected);
  return {atomicAdd(reinterpret_cast<unsigned long long*>(&barrier.outstanding), change.bits) +
          change.bits};
}

constexpr u32 no_fault = ~0U;

// The sighting that a contribution gives, if it leaves `open`.
CARVE_DEVICE u32 fault_of(contribution part, phase_state phases, tally open) {
  if (open.arrivals() < 0) return sighting::extra_arrival;
  if (part.arrivals != 0 && phases.observed < phases.current) return sighting::unawaited_phase;
  return open.arrivals() == 0 && open.bytes() < 0 ? u32{sighting::extra_bytes} : no_fault;
}

// Until the instruction is done the real phase cannot end, so nobody can rightly count towards the
// next one while the thread that ends this one resets it. `count` is as of after its own addition.
CARVE_DEVICE void end_phase(mbarrier& barrier, u32 phase, u32 count) {
  barrier.expected = 0;
  increase(&barrier.outstanding, tally::of(static_cast<int>(count), 0).bits);
  barrier.phases.current = phase + 1;
}

CARVE_DEVICE void fence_counts(const shadow& block) {
  if (is_far(block)) {
    __threadfence();
  } else {
    __threadfence_block();
  }
}

// Before the instruction.
CARVE_COLD counted count_towards(witness from, u32 address, contribution part) {
  use_standard_calls(count_towards);
  const u32 slot = find_mbarrier(from, address);
  const clocks time = from.time();
  if (slot == untracked) {
    time.write_flag(channel_of_flag(address), true);
    if (from.is_abroad()) hand_abroad(from.home_at, time.own().tick, from.there_at, slot);
    return {slot, 0};
  }
  mbarrier& barrier = from.tables().mbarrier_at(slot);
  const phase_state phases = from.see(barrier.phases);
  if (part.releases() && from.is_abroad()) {
    barrier.users.has_far_ones = 1;
    hand_abroad(from.home_at, time.advance(), from.there_at, slot);
  } else if (part.releases()) {
    release_to<false>(encounter::with(from.home(), time.thread, slot), false);
  }
  if ((part.how & drops_out) != 0) atomicSub(&barrier.phases.count, part.arrivals);
  if (part.change().bits == 0) return {slot, phases.current};
  const tally open = add_to(barrier, part.change(), part.expected);
  if (const u32 fault = fault_of(part, phases, open); fault != no_fault)
    report_phase(from, fault, address, counts_of(barrier, open));
  if (open.bits == 0) end_phase(barrier, phases.current, fresh(barrier.phases.count));
  fence_counts(from.home());
  return {slot, phases.current};
}

// The same where all is well in the thread's own block. Otherwise false, and it has counted
// nothing.
template <bool MayArrive>
CARVE_DEVICE bool count_quickly(shadow& block, u32 thread, u32 address, contribution part,
                                counted& at) {
  bool is_found = false;
  const encounter met = encounter::at(block, thread, address, is_found);
  if (!is_found || part.change().bits == 0) return false;
  // A copy mostly follows its thread's arrival, and has nothing new to tell.
  const bool has_released =
      (part.how & follows_release) != 0 && met.clock.told() == channel_name(met);
  if (part.releases() && !has_released)
    release_to<MayArrive>(met, (part.how & follows_warp_barrier) != 0);
  const tally open = add_to(*met.barrier, part.change(), part.expected);
  const u32 count = fresh(met.barrier->phases.count);
  if (fault_of(part, met.phases, open) != no_fault) {
    add_to(*met.barrier, {0 - part.change().bits}, 0 - part.expected);
    return false;
  }
  if (open.bits == 0) end_phase(*met.barrier, met.phases.current, count);
  // An arrival releases by itself.
  if (is_far(block) || (part.arrivals == 0 && (!has_released || open.bits == 0)))
    fence_counts(block);
  at = {met.slot, met.phases.current};
  return true;
}

// Counts a copy's bytes, and returns its ticket: a landed one where the barrier cannot be followed.
CARVE_DEVICE ticket issue_on(const witness& from, u32 how, u32 barrier_address, u32 bytes,
                             u32 words) {
  const contribution part{0, 0, bytes, how & follows_release};
  counted at{untracked, 0};
  const bool is_counted = !from.is_abroad() && count_quickly<false>(from.home(), thread_rank(),
                                                                    barrier_address, part, at);
  if (!is_counted && from.home().has(has_mbarriers))
    at = count_towards(from, barrier_address, part);
  if (at.slot == untracked) return ticket::landed(words == 0 ? 15 : words);
  const ticket made =
      ticket::in_phase(from.site, thread_rank(), at.slot, at.phase, from.home().tables.rank, words);
  poke(from.tables().mbarrier_at(at.slot).last_load, made);
  return made;
}

}  // namespace carve::checker
