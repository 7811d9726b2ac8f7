// The functions that rewritten code calls. This file is compiled to PTX, of which the rewriter
// copies what each module needs.
#include "async/hooks.cuh"
#include "barriers.cuh"
#include "hook.cuh"
#include "lifetime.cuh"
#include "shortcuts.cuh"

namespace carve::checker {
namespace {

CARVE_COLD void access_in_full(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                               bool may_race) {
  use_standard_calls(access_in_full);
  check_admitted<check_access>(handle, address, packed, begin, extent, may_race);
}

CARVE_COLD void store_in_full(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                              uint4 value) {
  use_standard_calls(store_in_full);
  shadow* block = shadow_at(handle);
  if (block != nullptr && !admit(*block, address, packed, begin, extent)) block = nullptr;
  check_store(block, address, begin, packed, value);
}

template <bool MayRace>
CARVE_DEVICE void access(u64 handle, u32 address, u64 packed, u32 begin, u32 extent) {
  const bool was_whole = is_warp_whole();
  const auto shortcut = [&](shadow& block) {
    return MayRace ? records_read(block, address, packed) : reads_written(block, address, packed);
  };
  if (!take(handle, address, packed, begin, extent, shortcut))
    access_in_full(handle, address, packed, begin, extent, MayRace);
  rejoin(was_whole);
}

CARVE_DEVICE void store(u64 handle, u32 address, u64 packed, u32 begin, u32 extent, uint4 value) {
  const bool was_whole = is_warp_whole();
  const auto shortcut = [&](shadow& block) { return records_store(block, address, packed, value); };
  if (!take(handle, address, packed, begin, extent, shortcut))
    store_in_full(handle, address, packed, begin, extent, value);
  rejoin(was_whole);
}

}  // namespace

CARVE_HOOK u64 carve_enter(u32 ordinal, u32 site, u32 dynamic_begin, u32 reserved_begin,
                           u32 reserved_end, u32 tile_barriers) {
  const u32 flags = is_sampled(blockIdx, gridDim) ? flags_of(ordinal) : 0;
  if ((flags & is_checked) == 0) return shadow_absent;
  return enter_shadow(flags, site, dynamic_begin, {reserved_begin, reserved_end, tile_barriers});
}

// In a function, before the first other hook that it calls.
CARVE_HOOK u64 carve_find() {
  const u32 lanes = active_lanes();
  const u64 handle = find_shadow();
  regroup(lanes);
  return handle;
}

CARVE_HOOK void carve_leave(u64 handle) {
  with_shadow(handle, 0, [](shadow& block, u32 lanes) {
    __syncwarp(lanes);
    if (leads(lanes) && leave_shadow(block, __popc(lanes))) give_back(block);
  });
}

CARVE_HOOK void carve_access(u64 handle, u32 address, u64 packed, u32 begin, u32 extent) {
  access<true>(handle, address, packed, begin, extent);
}

// For one that can meet no conflicting access in its interval.
CARVE_HOOK void carve_access_alone(u64 handle, u32 address, u64 packed, u32 begin, u32 extent) {
  access<false>(handle, address, packed, begin, extent);
}

// In place of the store.
CARVE_HOOK void carve_store(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                            uint4 value) {
  store(handle, address, packed, begin, extent, value);
}

// The same for four live bytes that are reported at their own site. Much of the check folds away.
CARVE_HOOK void carve_store_word(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                                 uint4 value) {
  footprint word = footprint::unpack(packed).as_word();
  word.kind = write;
  store(handle, address, word.packed(), begin, extent, {value.x, 0, 0, 0});
}

CARVE_HOOK void carve_access_word(u64 handle, u32 address, u64 packed, u32 begin, u32 extent) {
  access<true>(handle, address, footprint::unpack(packed).as_word().packed(), begin, extent);
}

// Under -G, atomic functions are not inlined, and some have no lines of their own.
CARVE_HOOK void carve_call_atomic(u64 handle, u32 site) {
  with_shadow(handle, 0, [&](shadow& block, u32) {
    block.clocks_of(thread_rank()).change_asides().caller = (global_site(site) & site_mask) + 1;
  });
}

// Before a shuffle or a vote. While some lanes are in a hook, those that wait for them may be let
// go, and ptxas 13.0 miscompiles votes by a warp in pieces: it overwrites a live predicate.
CARVE_HOOK void carve_converge(u32 mask) { __syncwarp(mask); }

// For what the rewritten code has already found to be wrong.
CARVE_HOOK void carve_refuse(u64 handle, u32 what, u32 site, u32 value) {
  const bool was_whole = is_warp_whole();
  report_fatal(shadow_at(handle), what, global_site(site), {value, 0}, {});
  rejoin(was_whole);
}

CARVE_HOOK void carve_arrive_at_block_barrier(u64 handle, u32 site) {
  with_shadow(handle, 0, [&](shadow& block, u32 lanes) {
    if (leads(__match_any_sync(lanes, site))) check_same_barrier(block, global_site(site));
  });
}

CARVE_HOOK void carve_pass_block_barrier(u64 handle, u32 reads_follow) {
  with_shadow(handle, 0, [&](shadow& block, u32 lanes) {
    pass_block_barrier(block, lanes, reads_follow != 0);
  });
}

// Lanes that meet here may be bound for different barriers, so they do not leave together.
CARVE_HOOK void carve_warp_barrier(u64 handle, u32 mask) {
  shadow* block = shadow_at(handle);
  if (block != nullptr && block->has(checks_races)) pass_warp_barrier(*block, mask);
}

// After carve_warp_barrier for the whole warp. Returns the channel.
CARVE_HOOK u32 carve_arrive_at_named_barrier(u64 handle, u32 id, u32 count) {
  shadow* block = shadow_at(handle);
  if (block == nullptr || !block->has(checks_races)) return 0;
  const u32 live = __ballot_sync(all_lanes, 1);
  u32 channel = 0;
  if (leads(live)) {
    channel = take_turn(*block, id, count);
    block->clocks_of(thread_rank()).publish(channel, 0);
  }
  __syncwarp(live);
  return __shfl_sync(live, channel, static_cast<int>(lowest_bit(live)));
}

CARVE_HOOK void carve_pass_named_barrier(u64 handle, u32 channel) {
  with_channels(handle, [&](shadow&, const clocks& time) { time.acquire(channel); });
}

CARVE_HOOK void carve_fence(u64 handle) {
  with_channels(handle, [](shadow& block, const clocks& time) {
    __threadfence_block();
    const bool acquires = time.own_asides().observed != 0;
    time.fence();
    if (acquires) hear_by_flag(block);
  });
}

CARVE_HOOK void carve_write_flag(u64 handle, u32 address, u32 releases) {
  with_channels(handle, [&](shadow& block, const clocks& time) {
    time.write_flag(channel_for(block, address), releases != 0);
    const u32 until = releases != 0 ? time.own().tick : time.own_asides().fenced;
    if (until != 0) hand_by_flag(block, until);
    if (time.own_asides().fenced != 0)
      __threadfence_block();  // a relaxed flag must not overtake this
  });
}

CARVE_HOOK void carve_read_flag(u64 handle, u32 address, u32 acquires) {
  with_channels(handle, [&](shadow& block, const clocks& time) {
    time.read_flag(channel_for(block, address), acquires != 0);
    if (acquires != 0) hear_by_flag(block);
  });
}

CARVE_HOOK void carve_forget_buffers(u32 address, u32 bytes, u32 rank, u32 team) {
  with_shadow(find_shadow(), 0, [&](shadow& block, u32) {
    forget_buffers(block, address & address_mask, bytes, rank, team);
  });
}

CARVE_HOOK void carve_add_buffer(u32 address, u32 bytes, u32 element_bytes, u32 origin, u32 guard,
                                 u32 rank, u32 team) {
  with_shadow(find_shadow(), 0, [&](shadow& block, u32) {
    add_buffer(block, {{origin}, address & address_mask, bytes, element_bytes}, guard, rank, team);
  });
}

CARVE_HOOK void carve_close_arena() {
  with_shadow(find_shadow(), 0, [](shadow& block, u32 lanes) {
    if (!leads(lanes)) return;
    if (fresh(block.has_suspects) != 0) charge_suspects(&block, 2);  // while they have names
    block.buffer_count = 0;
  });
}

}  // namespace carve::checker
