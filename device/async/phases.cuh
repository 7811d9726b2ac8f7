// Brings the shadows of mbarriers, and the clocks, through inits, arrivals, bytes and waits.
//
// A block's barriers beyond those that it has room for are `untracked`: they order threads as flags
// do, and their copies count as landed.
#pragma once

#include "peers.cuh"

namespace carve::checker {

CARVE_DEVICE u32 key_of(u32 address) { return (address & address_mask) + 8; }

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

CARVE_COLD void init_mbarrier(witness from, u32 address, u32 count) {
  use_standard_calls(init_mbarrier);
  if (count == 0 || count > mbarrier::largest_count)
    return from.refuse(sighting::bad_count, address, {count, 0});
  roster& known = from.tables().barriers();
  const u32 key = key_of(address);
#pragma unroll 1
  for (u32 step = 0; step < mbarrier::most; ++step) {
    const u32 slot = (key / 8 + step) % mbarrier::most;
    const u32 held = atomicCAS(&known.addresses[slot], 0, key + roster::unready);
    if (held != 0 && held / 8 != key / 8) continue;
    mbarrier& barrier = from.tables().mbarrier_at(slot);
    const u32 first = held == key ? (peek(barrier.phases, true).current + 3) / 2 * 2 : 0;
#pragma unroll 1
    for (u32 part = 0; held == 0 && part < from.tables().mbarrier_bytes / 16; ++part)
      reinterpret_cast<uint4*>(&barrier)[part] = make_uint4(0, 0, 0, 0);
    barrier.made = {from.time().now(), from.site, thread_rank()};
    barrier.outstanding = tally::of(static_cast<int>(count), 0).bits;
    barrier.expected = barrier.has_loads = 0;
    barrier.phases = {first, first, count, first};
    atomicOr(&known.used[slot / 32], 1U << slot % 32);
    if (is_far(from.home())) __threadfence();
    if (held == 0) atomicExch(&known.addresses[slot], key);
    return;
  }
  atomicExch(&known.has_overflowed, 1);
  report(from.home_at, sighting::too_many_mbarriers, from.home().kernel, 0, {}, {});
}

// The barrier's slot, once its init is seen to come before this.
CARVE_DEVICE u32 find_mbarrier(const witness& from, u32 address) {
  const roster& known = from.tables().barriers();
  const u32 key = key_of(address);
#pragma unroll 1
  for (u32 step = 0; step < mbarrier::most; ++step) {
    const u32 slot = (key / 8 + step) % mbarrier::most;
    const u64 both = from.see(reinterpret_cast<const u64*>(known.addresses)[slot / 2]);
    const auto held = static_cast<u32>(both >> slot % 2 * 32);
    if (held == 0 || held == key + roster::unready) break;
    if (held != key) continue;
    const mbarrier& barrier = from.tables().mbarrier_at(slot);
    const making made = from.see(barrier.made);
    if (made.moment == 0) break;  // it was invalidated
    if (from.home().has(checks_races) &&
        !knows_moment(from.home(), from.there(), made.thread, made.moment)) {
      from.refuse(sighting::init_unordered, address,
                  {made.site, from.party(made.thread, from.tables().rank)});
    }
    return slot;
  }
  if (fresh(known.has_overflowed) == 0) from.refuse(sighting::no_init, address);
  return untracked;
}

struct contribution {
  u32 arrivals;
  u32 expected;  // bytes
  u32 issued;
  u32 how;  // a manner
};

struct counted {
  u32 slot;
  u32 phase;  // that it was counted in
};

// Before the instruction. Until that is done the real phase cannot end, so nobody can rightly count
// towards the next one while the thread that ends this one resets it.
CARVE_COLD counted count_towards(witness from, u32 address, contribution part) {
  use_standard_calls(count_towards);
  const u32 slot = find_mbarrier(from, address);
  const clocks time = from.time();
  const bool releases = part.arrivals != 0 || part.issued != 0 || (part.how & awaits_copies) != 0;
  if (slot == untracked) {
    time.write_flag(channel_of_flag(address), true);
    if (from.is_abroad()) hand_abroad(from.home_at, time.own().tick);
    return {slot, 0};
  }
  mbarrier& barrier = from.tables().mbarrier_at(slot);
  const phase_state phases = from.see(barrier.phases);
  if (releases && from.is_abroad()) {
    barrier.has_far_users = 1;
    hand_abroad(from.home_at, time.advance());
  } else if (releases) {
    const u32 warps = time.own().known_warps | 1U << time.warp();
    if ((warps & ~barrier.heard_warps) != 0) atomicOr(&barrier.heard_warps, warps);
    time.publish(barrier.channel_of(phases.current, time.warps), time.advance());
  }
  if ((part.how & drops_out) != 0) atomicSub(&barrier.phases.count, part.arrivals);
  if (part.expected != 0) atomicAdd(&barrier.expected, part.expected);
  const tally change =
      tally::of(-static_cast<int>(part.arrivals), static_cast<int>(part.expected - part.issued));
  if (change.bits == 0) return {slot, phases.current};

  auto* outstanding = reinterpret_cast<unsigned long long*>(&barrier.outstanding);
  const tally open{atomicAdd(outstanding, change.bits) + change.bits};
  const bool is_early = part.arrivals != 0 && phases.observed < phases.current;
  if (open.arrivals() < 0 || is_early || (open.arrivals() == 0 && open.bytes() < 0)) {
    report_phase(from,
                 open.arrivals() < 0 ? sighting::extra_arrival
                 : is_early          ? sighting::unawaited_phase
                                     : sighting::extra_bytes,
                 address, counts_of(barrier, open));
  }
  if (open.bits == 0) {
    barrier.expected = 0;
    atomicAdd(outstanding, tally::of(static_cast<int>(fresh(barrier.phases.count)), 0).bits);
    barrier.phases.current = phases.current + 1;
  }
  if (is_far(from.home())) {
    __threadfence();
  } else {
    __threadfence_block();
  }
  return {slot, phases.current};
}

// Counts a copy's bytes. Its ticket is a landed one where the barrier cannot be followed.
CARVE_DEVICE ticket issue_on(const witness& from, u32 barrier_address, u32 bytes, u32 words = 0) {
  const counted at = from.home().has(has_mbarriers)
                         ? count_towards(from, barrier_address, {0, 0, bytes, 0})
                         : counted{untracked, 0};
  if (at.slot == untracked) return ticket::landed(words == 0 ? 15 : words);
  const ticket made =
      ticket::in_phase(from.site, thread_rank(), at.slot, at.phase, from.home().tables.rank, words);
  mbarrier& barrier = from.tables().mbarrier_at(at.slot);
  poke(barrier.last_load, made);
  barrier.has_loads = 1;
  return made;
}

// After a wait on `parity` has succeeded.
CARVE_DEVICE void observe(const witness& from, u32 slot, u32 address, u32 parity) {
  const clocks time = from.time();
  if (slot == untracked) {
    time.acquire(channel_of_flag(address));
    if (is_far(from.home())) hear_from_abroad(from.home_at);
    return;
  }
  mbarrier& barrier = from.tables().mbarrier_at(slot);
  const phase_state phases = from.see(barrier.phases);
  const u32 ended = phases.ended_for(parity);
  if (ended == phases.first) return;
  // A thread that skips a phase learns of it too, and of more than it should.
  const bool has_skipped =
      ended - phases.first > 1 &&
      !peek(barrier.sights_of(ended, time.warps)[time.warp()], false).shows(ended - 2, time.lane());
  const bool as_warp = is_unanimous(u64{ended} << 32 | time.own().tick << 8 | slot);
  if (!as_warp || time.lane() == 0) {
    if (phases.observed < ended) atomicMax(&barrier.phases.observed, ended);
    barrier.sights_of(ended - 1, time.warps)[time.warp()].add(
        ended, as_warp ? all_lanes : 1U << time.lane(), time.own());
  }
#pragma unroll 1
  for (u32 back = 1; back <= (has_skipped ? 2U : 1U); ++back)
    time.acquire(barrier.channel_of(ended - back, time.warps), barrier.heard_warps);
  if (is_far(from.home()) && fresh(barrier.has_far_users) != 0) hear_from_abroad(from.home_at);
}

template <class Visit>
CARVE_DEVICE void for_each_mbarrier(shadow& block, Visit visit) {
#pragma unroll 1
  for (u32 group = 0; group < mbarrier::most / 32; ++group) {
    for_each_bit(fresh(block.tables.barriers().used[group]),
                 [&](u32 bit) { visit(block.tables.mbarrier_at(group * 32 + bit)); });
  }
}

// By the block's last thread.
CARVE_DEVICE void check_loads_are_over(shadow& block) {
  for_each_mbarrier(block, [&](const mbarrier& barrier) {
    const phase_state phases = peek(barrier.phases, true);
    const ticket last = peek(barrier.last_load, true);
    if (fresh(barrier.has_loads) == 0 || last.phase(phases.current) < phases.observed) return;
    const witness from{&block, &block, last.site(), 0};
    report(&block, sighting::never_awaited, last.site(), from.party(last.thread(), last.rank()), {},
           {});
  });
}

}  // namespace carve::checker
