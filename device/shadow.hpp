// One block's shadow memory, and how much of it a device needs.
#pragma once

#include "async/annex.hpp"
#include "cell.hpp"

#include <cstddef>
#include <initializer_list>

namespace carve::checker {

// The threads' clocks lie just before this, and the cells just after it, so that neither takes a
// load to find. The cells' lists follow, then the rest of the clocks, and then the annex.
struct alignas(128) shadow {
  static constexpr u32 most_buffers = 256;
  static constexpr u32 most_suspects = 8;
  static constexpr u32 most_bytes = 256 * 1024;
  static constexpr u32 most_threads = 1024;

  u32 begin;  // of the block's shared addresses
  u32 end;
  u32 kernel_flags;
  u32 warps;

  annex tables;

  u32 kernel;
  u32 has_suspects;
  u32 reserved_begin;  // what cooperative groups use
  u32 reserved_end;
  u32 tile_barriers;  // among those bytes

  u32 inside;  // threads
  u32 swept;   // the last interval in which a sweep began
  u64 last_arrival;
  pool::listing* listing;
  u64* region;
  u64 units;

  u64 suspects[most_suspects];  // unwritten reads that may yet turn out to be races
  u32 named_arrivals[16];       // a generation's parity, then threads

  // A bit for each word that is known to be written, and no edge. Reads find it in the cache.
  alignas(16) u32 written_words[most_bytes / 128];

  // Of an arena.
  u32 guard;
  u32 buffer_count;
  u64 buffers_lock;
  detail::recorded_view buffers[most_buffers];

  static CARVE_HOST_DEVICE constexpr u32 words_for(u32 end) { return (end + 15) / 16 * 4; }

  static CARVE_HOST_DEVICE constexpr u32 lead(u32 warps) {
    return warps * lanes_per_warp * sizeof(thread_clock);
  }
  // Visitors take the room of half of each list.
  static CARVE_HOST_DEVICE constexpr u32 list_size(u32 flags) {
    return (flags & has_visitors) == 0 ? crowd_size : crowd_size / 2;
  }
  static CARVE_HOST_DEVICE constexpr u32 annex_begin(u32 end, u32 warps, u32 flags) {
    return detail::round_up(sizeof(shadow) + words_for(end) * (1 + list_size(flags)) * sizeof(u64) +
                                clocks::bytes(warps),
                            alignof(shadow));
  }
  static CARVE_HOST_DEVICE constexpr annex annex_for(u32 end, u32 warps, u32 flags) {
    return annex::plan(annex_begin(end, warps, flags) - offsetof(shadow, tables), end, warps,
                       flags);
  }
  static CARVE_HOST_DEVICE constexpr u32 bytes(const annex& planned, u32 warps) {
    return lead(warps) + offsetof(shadow, tables) + planned.end + most_warmed * sector_bytes;
  }
  static constexpr u32 bytes(u32 end, u32 warps, u32 flags = 0) {
    return bytes(annex_for(end, warps, flags), warps);
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 flags() const { return kernel_flags & possible_flags(); }
  [[nodiscard]] CARVE_HOST_DEVICE bool has(u32 any_flag) const { return (flags() & any_flag) != 0; }

  CARVE_HOST_DEVICE u64* cells() { return reinterpret_cast<u64*>(this + 1); }

  CARVE_HOST_DEVICE visit* list_of(u32 word) {
    return reinterpret_cast<visit*>(cells()) + (words_for(end) + word * list_size(flags()));
  }

  CARVE_HOST_DEVICE queue queue_of(u32 kind, u32 thread) {
    const bool may_tie = kind == by_copy_group && has(has_mbarriers);
    return {tables.front_of(kind, thread), may_tie ? &tables.at<u32>(tables.ties, thread) : nullptr,
            has(has_ticks) ? &tables.at<completion>(tables.logs, tables.queue_index(kind, thread))
                           : nullptr,
            tables.queues};
  }

  CARVE_HOST_DEVICE clocks clocks_of(u32 thread) {
    clocks time = ticking_clocks_of(thread);
    if (!has(has_ticks)) time.own_index = thread / lanes_per_warp * lanes_per_warp;
    return time;
  }

  // Where the kernel is known to have ticks, a clock can be loaded before the flags have come.
  CARVE_HOST_DEVICE clocks ticking_clocks_of(u32 thread) {
    return {thread, warps, reinterpret_cast<thread_clock*>(this),
            reinterpret_cast<u64*>(list_of(words_for(end)))};
  }
};

struct multiprocessor {
  u32 shared_bytes;
  u32 threads;
  u32 blocks;
};

// The least unit for which a region holds any number of like blocks that fit a multiprocessor, and
// any one block with an annex. Several with annexes may have to take turns.
constexpr u32 unit_bytes_for(const multiprocessor& limits) {
  u32 unit = 0;
  for (const u32 flags : {~0U, ~has_visitors}) {
    const u32 largest = shadow::bytes(limits.shared_bytes, shadow::most_threads / 32, flags);
    unit = larger(unit, largest / pool::units_per_region + 1);
  }
  for (u32 blocks = 1; blocks <= limits.blocks; ++blocks) {
    const u32 warps = detail::smaller(limits.threads / blocks, shadow::most_threads) / 32;
    const u32 units = pool::units_per_region / blocks;
    unit = larger(unit, shadow::bytes(limits.shared_bytes / blocks, warps) / units + 1);
  }
  return (unit + 127) / 128 * 128;
}

constexpr u64 most_pool_bytes = 1000000000;

// One for each multiprocessor, while that stays within the bound.
constexpr u32 regions_for(u32 multiprocessors, u32 unit_bytes) {
  const u64 affordable = (most_pool_bytes - sizeof(pool)) / pool::units_per_region / unit_bytes;
  return detail::smaller(detail::smaller(multiprocessors, static_cast<u32>(affordable)),
                         pool::most_regions);
}

}  // namespace carve::checker
