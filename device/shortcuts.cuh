// The usual accesses, in few registers and with no call or retry. Each function returns false for
// anything unusual, and the full check then starts again from the first word.
#pragma once

#include "access.cuh"
#include "tenure.cuh"

namespace carve::checker {

// Whether `shortcut(block)` dealt with an access that is wholly in bounds.
template <class Shortcut>
CARVE_DEVICE bool take(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                       Shortcut shortcut) {
  if (handle == shadow_absent || footprint::unpack(packed).at_caller != 0) return false;
  shadow* block = as_shadow(handle);
  const u32 last = footprint::unpack(packed).bytes() - 1;
  return is_within(*block, address, packed, 0, last, begin, extent) && shortcut(*block);
}

// What follows where no shortcut was taken.
template <auto Check>
CARVE_DEVICE void check_admitted(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                                 bool may_race) {
  shadow* block = shadow_at(handle);
  if (block == nullptr) return;
  packed = at_callers_site(*block, packed);
  if (admit(*block, address, packed, begin, extent))
    Check(*block, address & address_mask, begin, packed, may_race);
}

CARVE_DEVICE bool is_settled(cell state, u32 bytes) {
  return !state.has(cell::edge) && (bytes & ~state.written()) == 0;
}

CARVE_DEVICE bool reads_written(shadow& block, u32 address, u64 packed) {
  const u32 word = (address & address_mask) / 4;
  const u32 words = (1U << (footprint::unpack(packed).bytes() + 3) / 4) - 1;
  if ((~block.written_words[word / 32] >> word % 32 & words) == 0) return true;
  const u64* at = block.cells() + word;
  u32 rest = footprint::unpack(packed).live << address % 4;
  bool settled = true;
  // Plain loads: a loop on atomic ones would split the warp, and an old value is only slower.
#pragma unroll 1
  do {
    settled = settled && is_settled({*at++}, rest & 15);
  } while ((rest >>= 4) != 0);
  return settled;
}

// Calls `step(cell, visit, clock)` for each word, for as long as it returns true. The step must see
// whether the clock has run out: the cell need not wait for the clock.
template <class Step>
CARVE_DEVICE bool for_each_visit(shadow& block, u32 address, u64 packed, Step step) {
  const footprint access = footprint::unpack(packed);
  const u32 thread = thread_rank();
  const thread_clock clock = block.clocks_of(thread).own();
  if (!block.has(checks_races)) return false;
  const u64 blank = visit::of(thread, clock.tick, global_site(access.site), access.kind, 0).bits;
  u64* at = block.cells() + (address & address_mask) / 4;
#pragma unroll 1
  for (u32 rest = access.live << address % 4; rest != 0; rest >>= 4, ++at) {
    if (!step(at, visit{blank | (rest & 15)}, clock)) return false;
  }
  return true;
}

CARVE_DEVICE bool records_read(shadow& block, u32 address, u64 packed) {
  const bool with_handoffs = block.has(has_handoffs);
  return for_each_visit(block, address, packed, [&](u64* at, visit now, const thread_clock& clock) {
    const cell before{load(at)};
    if (!is_settled(before, now.bytes()) || clock.tick == last_tick) return false;
    if (now.bytes() == 0 || adds_nothing(before, now, clock.interval, with_handoffs)) return true;
    cell next = before;
    return !before.has(cell::locked) && step_alone(next, {now}, clock) &&
           atomicCAS(reinterpret_cast<unsigned long long*>(at), before.bits, next.bits) ==
               before.bits;
  });
}

CARVE_DEVICE bool stores_alone(u64* at, visit now, const thread_clock& clock, pending_store store) {
  cell state{fetch_or_acquire(at, cell::locked)};
  if (state.has(cell::locked)) return false;
  const bool is_done =
      !state.has(cell::edge) && clock.tick != last_tick && step_alone(state, {now}, clock);
  if (is_done) {
    store_shared(store.address, store.count, store.value);
    state = state.with_written(now.bytes());
  }
  // No fence: the store above is done in the multiprocessor, and this one goes out to L2 after it.
  asm volatile("st.relaxed.cta.global.L1::no_allocate.b64 [%0], %1;" ::"l"(at), "l"(state.bits)
               : "memory");
  return is_done;
}

CARVE_DEVICE bool records_store(shadow& block, u32 address, u64 packed, uint4 value) {
  return for_each_visit(block, address, packed, [&](u64* at, visit now, const thread_clock& clock) {
    const pending_store store{address, footprint::unpack(packed).bytes(), value.x};
    address += 4;
    value = {value.y, value.z, value.w, 0};
    return stores_alone(at, now, clock, store);
  });
}

}  // namespace carve::checker
