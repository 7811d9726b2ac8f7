// The functions that rewritten code calls where there may be copies or clusters.
#pragma once

#include "../hook.cuh"
#include "bulk_runs.cuh"
#include "cluster_life.cuh"
#include "copies.cuh"
#include "mbarrier_hooks.cuh"
#include "products.cuh"
#include "visits.cuh"
#include "watchdog.cuh"

namespace carve::checker {

CARVE_COLD void access_in_full_beside_copies(u64 handle, u32 address, u64 packed, u32 begin,
                                             u32 extent, bool may_race) {
  use_standard_calls(access_in_full_beside_copies);
  check_admitted<check_beside_copies>(handle, address, packed, begin, extent, may_race);
}

CARVE_HOOK u64 carve_enter_cluster(u32 ordinal, u32 site, u32 dynamic_begin, u32 reserved_begin,
                                   u32 reserved_end, u32 tile_barriers) {
  const cluster_place place = cluster_place::here();
  const u32 flags = is_sampled(place.index, place.grid) ? flags_of(ordinal) : 0;
  if ((flags & is_checked) == 0) return shadow_absent;
  const u64 handle =
      enter_shadow(flags, site, dynamic_begin, {reserved_begin, reserved_end, tile_barriers});
  return (flags & has_peers) != 0 ? join_cluster(handle) : handle;
}

CARVE_HOOK void carve_leave_beside_copies(u64 handle) {
  with_shadow(handle, 0, [](shadow& block, u32 lanes) {
    const bool judges = block.has(checks_races);
    if (judges && block.has(has_bulk)) check_stores_are_over(block);
    if (judges && block.has(has_peers)) arrive_at_cluster_barrier(block, true);
    if (block.has(has_mbarriers)) end_wait(block);
    __syncwarp(lanes);
    if (!leads(lanes)) return;
    if (block.has(has_mbarriers))
      atomicOr(&block.tables.barriers().warps[detail::warp_rank()].exited, lanes);
    if (!leave_shadow(block, __popc(lanes))) return;
    if (judges && block.has(has_mbarriers)) check_loads_are_over(block);
    if (block.has(has_peers)) return leave_cluster(block);
    give_back(block);
  });
}

// For an access_run in a kernel. `who` and `when` are its blank mark's. A read returns a
// read_verdict, and a store whether it is done.
#define CARVE_RUN_HOOK(name, function)                                                        \
  CARVE_HOOK u32 name(u64 handle, u32 thread, u32 address, u32 span, u32 stride, u32 bytes,   \
                      u32 who, u32 when, u32 may_race) {                                      \
    const u32 lanes = active_lanes();                                                         \
    const u32 first = address & address_mask;                                                 \
    const u32 verdict =                                                                       \
        (function)(*as_shadow(handle),                                                        \
                   {thread, first, first + span, stride, bytes, {who, when}, may_race != 0}); \
    regroup(lanes);                                                                           \
    return verdict;                                                                           \
  }
CARVE_RUN_HOOK(carve_read_after_wide_copy, read_after_wide_copies<1>)
CARVE_RUN_HOOK(carve_read_after_wide_copies, read_after_wide_copies<read_batch>)
CARVE_RUN_HOOK(carve_read_after_bulk_copies, read_after_bulk_copies)
CARVE_RUN_HOOK(carve_read_after_any_copies, read_after_any_copies)
CARVE_RUN_HOOK(carve_store_beside_bulk_copies, store_beside_bulk_copies<true>)
CARVE_RUN_HOOK(carve_stores_beside_bulk_copies, store_beside_bulk_copies<false>)
#undef CARVE_RUN_HOOK

// For listed reads, the lowest of which is at `address`.
CARVE_HOOK u32 carve_read_side_by_side(u64 handle, u32 thread, u32 address, u32 span, u32 bytes,
                                       u32 when, u32 may_race, const listed_read* reads,
                                       u32 count) {
  const u32 lanes = active_lanes();
  const u32 first = address & address_mask;
  const u32 verdict = read_side_by_side(
      *as_shadow(handle), {thread, first, first + span, 0, bytes, {0, when}, may_race != 0}, reads,
      count);
  regroup(lanes);
  return verdict;
}

// For `count` accesses, `stride` bytes apart, that a quick read has left with `verdict`.
CARVE_HOOK void carve_access_beside_copies(u64 handle, u32 address, u64 packed, u32 begin,
                                           u32 extent, u32 may_race, u32 verdict, u32 stride,
                                           u32 count) {
  const u32 lanes = active_lanes();
  const auto shortcut = [&](shadow& block) {
    return (verdict == read_is_plain || !block.has(has_marks)) &&
           (may_race != 0 ? records_read(block, address, packed)
                          : reads_written(block, address, packed));
  };
#pragma unroll 1
  for (; count != 0; --count, address += stride) {
    if (!take(handle, address, packed, begin, extent, shortcut))
      access_in_full_beside_copies(handle, address, packed, begin, extent, may_race != 0);
    regroup(lanes);
  }
}

// In place of a store of four bytes, if its run's check says that it is done. False if carve_store
// must do it.
CARVE_HOOK u32 carve_store_word_quickly(u64 handle, u32 thread, u32 address, u32 site,
                                        uint4 value) {
  const bool was_whole = is_warp_whole();
  shadow& block = *as_shadow(handle);
  const thread_clock clock = block.ticking_clocks_of(thread).own();
  const visit now = visit::of(thread, clock.tick, block.tables.first_site + site, write, 15);
  const bool is_done =
      stores_alone(block.cells() + (address & address_mask) / 4, now, clock, {address, 4, value.x});
  rejoin(was_whole);
  return is_done ? 1 : 0;
}

// Whether a store is in bounds, and matters to copies.
CARVE_DEVICE bool is_watched_store(shadow& block, u32 address, u64 packed, u32& begin, u32 extent) {
  const u32 bytes = footprint::unpack(packed).bytes();
  return is_within(block, address, packed, 0, bytes - 1, begin, extent) &&
         is_watched(block, address & address_mask, bytes);
}

// These two come after carve_store.
CARVE_HOOK u32 carve_watch_store_quickly(u64 handle, u32 address, u64 packed, u32 begin,
                                         u32 extent) {
  return quickly(handle, checks_races, [&](shadow& block) {
    return !is_watched_store(block, address, packed, begin, extent) ||
           watch_store_quickly(block, address & address_mask, packed);
  });
}

CARVE_HOOK void carve_watch_store(u64 handle, u32 address, u64 packed, u32 begin, u32 extent) {
  with_shadow(handle, checks_races, [&](shadow& block, u32) {
    if (is_watched_store(block, address, packed, begin, extent))
      watch_access(&block, address & address_mask, packed, begin, true);
  });
}

// Before an access to another block's memory.
CARVE_HOOK void carve_visit(u64 handle, u32 address, u64 packed, u32 begin, u32 extent,
                            uint4 value) {
  with_shadow(handle, has_visitors, [&](shadow& block, u32) {
    visit_peer(block, address, at_callers_site(block, packed), begin, extent, value);
  });
}

// After an atomic access that may be a wait, with its address in the cluster.
CARVE_HOOK void carve_poll(u64 handle, u32 address) {
  with_shadow(handle, has_visitors, [&](shadow& block, u32) {
    if (rank_in(block, address, may_be_far) == block.tables.rank)
      excuse_visits_to(block, flag_at(address));
  });
}

CARVE_HOOK void carve_cp_async(u64 handle, u32 how, u32 address, u32 begin, u32 extent, u32 bytes,
                               const void* source, u32 source_bytes) {
  with_shadow(handle, has_small_copies, [&](shadow& block, u32) {
    start_cp_async(block, site_in(how), {address, begin, extent}, bytes, source, source_bytes);
  });
}

CARVE_HOOK void carve_async_store(u64 handle, u32 how, u32 address, u32 begin, u32 extent,
                                  u32 bytes, u32 barrier) {
  with_shadow(handle, has_small_copies, [&](shadow& block, u32) {
    start_async_store(block, site_in(how), how, {address, begin, extent}, bytes, barrier);
  });
}

// For a copy whose global address was traced to a variable.
CARVE_HOOK void carve_check_global(u64 handle, u32 how, u64 offset, u32 bytes, u32 extent) {
  with_shadow(handle, 0, [&](shadow& block, u32) {
    if (bytes == 0 || (offset <= extent && bytes <= extent - offset)) return;
    report_fatal(&block, sighting::global_out_of_bounds, site_in(how),
                 {static_cast<u32>(offset), 0}, {bytes, extent});
  });
}

// A hook for each kind, so that a kernel has only the code that it needs.
#define CARVE_LOAD_HOOK(name, kind)                                                            \
  CARVE_HOOK void name(u64 handle, u32 how, u32 address, u32 begin, u32 extent, u32 bytes,     \
                       const void* source, u32 barrier) {                                      \
    use_standard_calls(name);                                                                  \
    with_shadow(handle, has_bulk, [&](shadow& block, u32) {                                    \
      load_in_bulk(block, site_in(how), (how & follows_release) | (how & may_be_far) | (kind), \
                   {address, begin, extent}, bytes, source, barrier);                          \
    });                                                                                        \
  }
CARVE_LOAD_HOOK(carve_bulk_load, 0)
CARVE_LOAD_HOOK(carve_tensor_load, is_tensor)
#undef CARVE_LOAD_HOOK

CARVE_HOOK void carve_multicast(u64 handle, u32 how, u32 address, u32 begin, u32 extent, u32 bytes,
                                const void* source, u32 barrier, u32 ranks) {
  use_standard_calls(carve_multicast);
  with_shadow(handle, has_bulk, [&](shadow& block, u32) {
    place to{address, begin, extent};
    const tensor_box box = admit_bulk(&block, site_in(how), how, to, source, bytes);
    if (box.bytes == 0) return;
    for_each_bit(block.has(has_peers) ? ranks : 1U << block.tables.rank, [&](u32 rank) {
      start_bulk_load(&block, site_in(how), how, rank, to, box, barrier);
    });
  });
}

CARVE_HOOK void carve_bulk_store(u64 handle, u32 how, u32 address, u32 begin, u32 extent, u32 bytes,
                                 const void* destination) {
  use_standard_calls(carve_bulk_store);
  with_shadow(handle, has_bulk, [&](shadow& block, u32) {
    place source{address, begin, extent};
    const tensor_box box = admit_bulk(&block, site_in(how), how, source, destination, bytes);
    if (box.bytes != 0) start_bulk_store(block, site_in(how), source, box);
  });
}

// From this block's memory to a peer's.
CARVE_HOOK void carve_bulk_send(u64 handle, u32 how, u32 address, u32 begin, u32 extent, u32 bytes,
                                u32 source_address, u32 barrier) {
  with_shadow(handle, has_bulk, [&](shadow& block, u32) {
    place to{address, begin, extent};
    place source{source_address, 0, whole_allocation};
    const tensor_box box = admit_bulk(&block, site_in(how), how, to, nullptr, bytes);
    if (box.bytes == 0 || !admit_range(block, site_in(how), source, bytes, 16)) return;
    check_one_block(block, site_in(how), how, address, barrier);
    const u32 rank = rank_in(block, address, how);
    const ticket made = start_bulk_load(&block, site_in(how), how, rank, to, box, barrier);
    read_in_bulk(&block, site_in(how), source, box, made.is_landed() ? made : made.with_rank(rank));
    if (rank != block.tables.rank && !made.is_landed())
      poke(block.tables.peers().last_send, made.with_rank(rank));
  });
}

// Each lane passes the operand that it checks, with its site and the array that it starts in.
CARVE_HOOK void carve_wgmma(u64 handle, u32 shape, u64 descriptor, u32 site, u32 begin,
                            u32 extent) {
  with_shadow(handle, has_bulk, [&](shadow& block, u32) {
    start_product(block, product::unpack(shape), descriptor, site_in(site), begin, extent);
  });
}

// Its answer is the whole warp's, which must stay together for the wgmma.
CARVE_HOOK u32 carve_wgmma_quickly(u64 handle, u32 thread, u32 shape, u64 descriptor, u32 site,
                                   u32 begin, u32 extent, u64 starts, u32 count) {
  shadow& block = *as_shadow(handle);
  const bool is_done = !block.has(has_bulk) ||
                       start_products_quickly(block, thread, product::unpack(shape), descriptor,
                                              site, begin, extent, starts, count);
  return __all_sync(all_lanes, static_cast<int>(is_done));
}

template <class Change>
CARVE_DEVICE void change_queue(u64 handle, u32 kind, Change change) {
  if (handle == shadow_absent) return;
  shadow& block = *as_shadow(handle);
  const u32 thread = thread_rank();
  const queue groups = block.queue_of(kind, thread);
  if (block.has(kind == by_copy_group ? has_small_copies : has_bulk))
    change(groups, block.clocks_of(thread));
}

// With their kind known, they are half as long.
#define CARVE_GROUP_HOOKS(things, kind)                                                      \
  CARVE_HOOK void carve_commit_##things(u64 handle) {                                        \
    const u32 lanes = active_lanes();                                                        \
    change_queue(handle, kind, [](const queue& groups, const clocks&) { groups.commit(); }); \
    regroup(lanes);                                                                          \
  }                                                                                          \
  CARVE_HOOK void carve_wait_for_##things(u64 handle, u32 pending) {                         \
    const u32 lanes = active_lanes();                                                        \
    change_queue(handle, kind, [&](const queue& groups, const clocks& time) {                \
      groups.wait(pending, time.now());                                                      \
    });                                                                                      \
    regroup(lanes);                                                                          \
  }
CARVE_GROUP_HOOKS(copies, by_copy_group)
CARVE_GROUP_HOOKS(stores, by_bulk_group)
#undef CARVE_GROUP_HOOKS

// The first lane keeps a warp's wgmma groups.
CARVE_HOOK void carve_commit_products(u64 handle) {
  change_queue(handle, by_wgmma_group, [](const queue& groups, const clocks& time) {
    if (time.lane() == 0) groups.commit();
  });
  __syncwarp();
}

// After a barrier of the whole warp. The wait counts from before it, so that any lane can tell of
// it.
CARVE_HOOK void carve_wait_for_products(u64 handle, u32 pending) {
  change_queue(handle, by_wgmma_group, [&](const queue& groups, const clocks& time) {
    if (time.lane() == 0) groups.wait(pending, time.now() - 1);
  });
  __syncwarp();
}

CARVE_HOOK void carve_proxy_fence(u64 handle) {
  with_shadow(handle, has_bulk | checks_races, [](shadow& block, u32) {
    const clocks time = block.ticking_clocks_of(thread_rank());
    fence_proxies(block, time, time.own());
  });
}

CARVE_HOOK void carve_arrive_at_cluster_barrier(u64 handle) {
  with_shadow(handle, has_peers | checks_races,
              [](shadow& block, u32) { arrive_at_cluster_barrier(block, false); });
}

CARVE_HOOK void carve_pass_cluster_barrier(u64 handle) {
  with_shadow(handle, has_peers | checks_races,
              [](shadow& block, u32) { pass_cluster_barrier(block); });
}

}  // namespace carve::checker
