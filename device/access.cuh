// The checks of one access, word by word.
#pragma once

#include "findings.cuh"
#include "races.hpp"
#include "unwritten.hpp"

namespace carve::checker {

// The low `count` bytes of `value`. Volatile, as the store that this stands for may have been.
CARVE_DEVICE void store_shared(u32 address, u32 count, u32 value) {
  if (count >= 4) {  // NOLINT(bugprone-branch-clone): it does not read the instructions
    asm volatile("st.volatile.shared.b32 [%0], %1;" ::"r"(address), "r"(value) : "memory");
  } else if (count == 2) {
    asm volatile("st.volatile.shared.b16 [%0], %1;" ::"r"(address), "r"(value) : "memory");
  } else {
    asm volatile("st.volatile.shared.b8 [%0], %1;" ::"r"(address), "r"(value) : "memory");
  }
}

CARVE_DEVICE u32 unchanged_bytes(u32 address, u32 value) {
  return equal_bytes(load_shared(address & ~3U), value << address % 4 * 8);
}

CARVE_COLD void refuse_access(shadow* block, u32 address, u64 packed, u32 begin, u32 extent) {
  const footprint access = footprint::unpack(packed);
  const bool starts_inside = address - begin < extent;
  report_fatal(block,
               starts_inside && address % access.bytes() != 0 ? sighting::misaligned
                                                              : sighting::out_of_bounds,
               global_site(access.site), {address, begin}, {access.bytes(), extent});
}

// Fills in an array that stands for the whole allocation.
CARVE_DEVICE void settle_bounds(const shadow& block, u32& begin, u32& extent) {
  begin &= address_mask;
  if (extent == whole_allocation) {
    begin = block.begin;
    extent = block.end - begin;
  }
}

// Whether the access is aligned, and its bytes `first` to `last` are in bounds. It settles them.
CARVE_DEVICE bool is_within(const shadow& block, u32 address, u64 packed, u32 first, u32 last,
                            u32& begin, u32& extent) {
  settle_bounds(block, begin, extent);
  const u32 offset = (address & address_mask) - begin;
  return offset + first < extent && offset + last < extent &&
         (address & (footprint::unpack(packed).bytes() - 1)) == 0;
}

// False if the access has no shadow to go on to.
CARVE_DEVICE bool admit(shadow& block, u32 address, u64 packed, u32& begin, u32 extent) {
  const bool is_traced = extent != whole_allocation;
  const u32 live = footprint::unpack(packed).live;
  const u32 last = highest_bit(live);
  if (is_within(block, address, packed, lowest_bit(live), last, begin, extent)) return true;
  address &= address_mask;
  if (is_traced || address - block.reserved_begin >= block.reserved_end - block.reserved_begin)
    refuse_access(&block, address, packed, begin, extent);
  return false;
}

// Under -G, an atomic function's access is reported where the thread called it.
CARVE_DEVICE u64 at_callers_site(shadow& block, u64 packed) {
  footprint access = footprint::unpack(packed);
  const u32 caller = access.at_caller == 0 ? 0 : block.clocks_of(thread_rank()).own_asides().caller;
  if (caller != 0) access.site = (caller - 1 - global_site(0)) & site_mask;
  return access.packed();
}

// Those of `bytes` that are the user's.
CARVE_COLD u32 admit_edge(shadow* block, u32 word, u32 bytes, u32 site) {
  const u32 classes = classify_edge(block, word);
  if (const u32 strays = bytes & classes >> 4) {
    report_fatal(block, sighting::in_guard_band, global_site(site),
                 {word * 4 + lowest_bit(strays), 0}, {});
  }
  return bytes & classes;
}

CARVE_COLD void mark_written(u64* at, u32 bytes) {
  // Whoever holds the lock will overwrite the cell.
  for (u64 seen = 0;;) {
    const u64 expected = seen & ~cell::locked;
    seen = atomicCAS(reinterpret_cast<unsigned long long*>(at), expected,
                     cell{expected}.with_written(bytes).bits);
    if (seen == expected) return;
  }
}

CARVE_COLD outcome step_in_crowd(shadow* block, u32 word, u64 state, u64 now, u32 unchanged,
                                 bool speaks_for_more) {
  block = &in_global(block);
  const clocks time = block->clocks_of(visit{now}.thread());
  return crowd({state}, time.own().interval, block->list_of(word),
               shadow::list_size(block->flags()))
      .step({state}, {{now}, unchanged, speaks_for_more}, time);
}

CARVE_COLD void report_race(shadow* block, u32 word, u32 begin, u32 site, u64 packed_rival) {
  const visit rival{packed_rival};
  waive(*block, sighting::unwritten, site);
  waive(*block, sighting::unwritten, rival.site());
  report(block, sighting::race, site, thread_rank(), {word * 4 + lowest_bit(rival.bytes()), begin},
         {rival.site(), rival.thread()});
}

// A plain store to do while the cell is locked, so that memory always holds the value of the last
// recorded write. With a count of 0 there is none.
struct pending_store {
  u32 address;
  u32 count;
  u32 value;
};

CARVE_DEVICE void record(shadow& block, const thread_clock& clock, u32 word, u32 begin, visit now,
                         pending_store store) {
  u64* at = block.cells() + word;
  const u32 lanes = active_lanes();
  bool waiting = true;
  bool speaks_for_more = false;
  visit rival{0};
  // Lanes take the lock in rounds, so that none spins while its holder waits to be scheduled.
#pragma unroll 1
  for (bool is_first_round = true;; is_first_round = false) {
    cell state{waiting ? fetch_or_acquire(at, cell::locked) : cell::locked};
    if (!state.has(cell::locked)) {
      if (!step_alone(state, {now, 0, speaks_for_more}, clock)) {
        const u32 unchanged = store.count == 0 ? 0 : unchanged_bytes(store.address, store.value);
        const outcome result =
            step_in_crowd(&block, word, state.bits, now.bits, unchanged, speaks_for_more);
        state = result.next;
        rival = result.rival;
      }
      if (store.count != 0) store_shared(store.address, store.count, store.value);
      store_release(at, state.with_written(writes(now.kind()) ? now.bytes() : 0).bits);
      waiting = false;
    }
    if (__any_sync(lanes, waiting) == 0) break;
    if (!is_first_round) continue;

    // Of lanes that make the same visit and know the same, the first and the last are enough.
    const bool is_plain = waiting && clock.tick == clock.floor() && clock.known_warps == 0;
    const u32 alike = __ballot_sync(lanes, is_plain) &
                      __match_any_sync(lanes, u64{word << 4 | now.bytes()} << 32 | now.site()) &
                      __match_any_sync(lanes, store.value);
    if (!is_plain || __popc(alike) <= 2) continue;
    speaks_for_more = true;
    waiting = leads(alike) || alike >> detail::lane() == 1;
  }
  if (rival.bytes() != 0) report_race(&block, word, begin, now.site(), rival.bits);
}

CARVE_COLD void note_clock_ran_out(shadow* block) {
  report(block, sighting::clock_ran_out, block->kernel, 0, {}, {});
}

CARVE_DEVICE bool can_record(shadow& block, const thread_clock& clock) {
  if (!block.has(checks_races)) return false;
  if (clock.tick == last_tick) note_clock_ran_out(&block);
  return clock.tick != last_tick;
}

// The bytes are in block `there`. If `may_race`, they may yet turn out to be written by a rival.
CARVE_COLD void blame_unwritten(shadow* block, shadow* there, u32 address, u32 begin, u64 packed,
                                u32 written, bool may_race) {
  if (!block->has(checks_unwritten)) return;
  const footprint access = footprint::unpack(packed);
  const u32 missing = unwritten_bytes(access, address, written, there->cells(), there->end);
  if (missing == 0) return;
  report_unwritten(block, global_site(access.site), {address + lowest_bit(missing), begin},
                   may_race);
}

// Any access but a plain store.
CARVE_DEVICE void check_access(shadow& block, u32 address, u32 begin, u64 packed, bool may_race) {
  const footprint access = footprint::unpack(packed);
  const u32 thread = thread_rank();
  const thread_clock& clock = block.clocks_of(thread).own();
  const bool records = may_race && can_record(block, clock);
  u32 written = 0;
  u32 shift = 0;
#pragma unroll 1
  for (u32 rest = access.live << address % 4; rest != 0; rest >>= 4, shift += 4) {
    const u32 word = (address + shift) / 4;
    const cell before{load(block.cells() + word)};
    u32 bytes = rest & 15;
    if (before.has(cell::edge)) bytes = admit_edge(&block, word, bytes, access.site);
    written |= (before.written() | (rest & 15 & ~bytes)) << shift;
    if (bytes == 0) continue;
    if (records) {
      const u32 site = global_site(access.site);
      const visit now = visit::of(thread, clock.tick, site, access.kind, bytes);
      if (!adds_nothing(before, now, clock.interval, block.has(has_handoffs)))
        record(block, clock, word, begin, now, {address, 0, 0});
    } else if (writes(access.kind) && (bytes & ~before.written()) != 0) {
      mark_written(block.cells() + word, bytes);
    }
  }
  written = written >> address % 4 & ((1U << access.bytes()) - 1);
  if ((access.live & ~written) != 0)
    blame_unwritten(&block, &block, address, begin, packed, written,
                    records || block.has(has_marks));
}

// Does the store too. `block` is null where it is not checked.
CARVE_DEVICE void check_store(shadow* block, u32 address, u32 begin, u64 packed, uint4 value) {
  const footprint access = footprint::unpack(packed);
  const u32 thread = thread_rank();
  const bool records = block != nullptr && can_record(*block, block->clocks_of(thread).own());
#pragma unroll 1
  for (u32 offset = 0; offset < access.bytes(); offset += 4) {
    const pending_store store{address + offset, access.bytes(), value.x};
    value = {value.y, value.z, value.w, 0};
    const u32 word = (store.address & address_mask) / 4;
    u32 bytes = access.live << address % 4 & 15;
    if (block != nullptr && (!records || block->has(has_arena))) {
      const cell before{load(block->cells() + word)};
      if (before.has(cell::edge)) bytes = admit_edge(block, word, bytes, access.site);
      if (!records && (bytes & ~before.written()) != 0) mark_written(block->cells() + word, bytes);
    }
    if (records && bytes != 0) {
      const thread_clock& clock = block->clocks_of(thread).own();
      const u32 site = global_site(access.site);
      record(*block, clock, word, begin, visit::of(thread, clock.tick, site, write, bytes), store);
    } else {
      store_shared(store.address, store.count, store.value);
    }
  }
}

}  // namespace carve::checker
