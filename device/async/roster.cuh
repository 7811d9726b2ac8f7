// Gives each of a block's mbarriers a shadow at its init, and finds it again.
//
// Those beyond the ones that it has room for are `untracked`: they order threads as flags do, and
// their copies count as landed.
#pragma once

#include "peers.cuh"

namespace carve::checker {

CARVE_DEVICE u32 key_of(u32 address) { return (address & address_mask) + 8; }

CARVE_DEVICE u32 likeliest_slot(u32 address) { return key_of(address) / 8 % mbarrier::most; }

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
    auto* sector = reinterpret_cast<uint4*>(&barrier);
#pragma unroll 1
    for (u32 left = held == 0 ? from.tables().mbarrier_bytes : 0; left != 0;
         left -= sector_bytes, sector += 2)
      sector[0] = sector[1] = make_uint4(0, 0, 0, 0);
    barrier.made = {from.time().now(), from.site, thread_rank()};
    barrier.outstanding = tally::of(static_cast<int>(count), 0).bits;
    barrier.users.made_in = from.time().own().interval;
    barrier.expected = 0;
    wipe(barrier.last_load);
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

// A thread at an mbarrier of its own block, with all that can be loaded at once.
struct encounter {
  clocks time;
  thread_clock clock;
  u32 slot;
  mbarrier* barrier;
  phase_state phases;
  barrier_users users;

  static CARVE_DEVICE encounter with(shadow& block, u32 thread, u32 slot) {
    const clocks time = block.ticking_clocks_of(thread);
    mbarrier& barrier = block.tables.mbarrier_at(slot);
    const thread_clock clock = time.own();
    const phase_state phases = peek(barrier.phases, is_far(block));
    return {time, clock, slot, &barrier, phases, peek(barrier.users, is_far(block))};
  }

  // With the slot that the barrier most likely has. It is of no use unless `is_found`: it is there,
  // and a block barrier has followed its init.
  static CARVE_DEVICE encounter at(shadow& block, u32 thread, u32 address, bool& is_found) {
    const u32 key = key_of(address);
    const u32 slot = likeliest_slot(address);
    const u64& listed = reinterpret_cast<const u64*>(block.tables.barriers().addresses)[slot / 2];
    const bool is_followed = block.has(has_mbarriers);
    const encounter met = with(block, thread, slot);
    const u64 both = peek(listed, is_far(block));
    is_found = (u32{is_followed} & u32{static_cast<u32>(both >> slot % 2 * 32) == key} &
                u32{met.users.made_in - 1 < met.clock.interval - 1}) != 0;
    return met;
  }
};

template <class Visit>
CARVE_DEVICE void for_each_mbarrier(shadow& block, Visit visit) {
#pragma unroll 1
  for (u32 group = 0; group < mbarrier::most / 32; ++group) {
    for_each_bit(fresh(block.tables.barriers().used[group]),
                 [&](u32 bit) { visit(block.tables.mbarrier_at(group * 32 + bit)); });
  }
}

}  // namespace carve::checker
