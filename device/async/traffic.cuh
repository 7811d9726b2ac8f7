// Plain accesses, in a kernel that has copies or visitors.
//
// Each leaves its marks before it looks for tickets, and a copy does the reverse, so one of the two
// sees the other. A read of copied bytes that no plain access has met in this interval stays out of
// the cells, which is what makes a pipeline's reads cheap; a later write finds it by its mark.
#pragma once

#include "../shortcuts.cuh"
#include "granules.cuh"

namespace carve::checker {

CARVE_DEVICE u32 granule_bytes_of(u32 address, u64 packed) {
  return footprint::unpack(packed).live << address % granule_bytes & 0xFFFF;
}

CARVE_DEVICE mark mark_for(shadow& block, u32 address, u64 packed) {
  const footprint access = footprint::unpack(packed);
  const thread_clock& clock = block.clocks_of(thread_rank()).own();
  return mark::blank(access.site, access.live, is_atomic(access.kind) ? mark::atomic : mark::plain)
      .filled_in(global_site(0), address, thread_rank(), clock.interval, clock.tick);
}

// Returns the granule's.
CARVE_DEVICE mark& leave_marks(shadow& block, u32 flags, u32 address, mark now, bool is_write) {
  annex& tables = block.tables;
  const u32 slot = address / 4 & (annex::slots_for(flags) - 1);
  page& around = tables.page_at(address);
  mark* place = &tables.write_at(address, slot);
  if (is_write) {
    poke(*place, now);
  } else {
    place = &tables.reads_at(address, slot).note(now);
  }
  if ((flags & has_bulk) == 0) return *place;
  const bool has_lines = peek(around.summary, (flags & has_peers) != 0).has(page_summary::lines);
  around.pair_for(is_write).note(now);
  traces& in_line = around.line_at(address).left;
  if (has_lines) (is_write ? in_line.writes : in_line.reads).note(now);
  return *place;
}

// Whether some word's cell is an edge, or has a visit in `interval` if that is not 0.
CARVE_DEVICE bool is_busy(shadow& block, u32 address, u32 bytes, u32 interval) {
  const u64* at = block.cells() + address / 4;
  const auto counts = [&](u64 bits) {
    return cell{bits}.has(cell::edge) || (interval != 0 && cell{bits}.is_of(interval));
  };
  if (bytes <= 4) return counts(peek(*at, false));
  const auto* pairs = reinterpret_cast<const ulonglong2*>(at);
  const ulonglong2 low = peek(pairs[0], false);
  const ulonglong2 high = peek(pairs[bytes / 16], false);
  return counts(low.x) || counts(low.y) || counts(high.x) || counts(high.y);
}

// The bytes of an arena that are carve's own have no part in this.
CARVE_DEVICE bool is_watched(shadow& block, u32 address, u32 bytes) {
  return block.has(has_marks) && !(block.has(has_arena) && is_busy(block, address, bytes, 0));
}

// For a read whose bytes were all copied, and that may race. False if the cells must have it.
CARVE_DEVICE bool keep_from_cells(shadow& block, u32 address, u32 bytes, u32 interval, mark& place,
                                  mark now) {
  if (is_busy(block, address, bytes, interval)) return false;
  poke(place, now.as(mark::kept_from_cell));
  return true;
}

// The usual store, after it is done: to bytes that no copy has written, and that none still reads.
CARVE_DEVICE bool watch_store_quickly(shadow& block, u32 address, u64 packed) {
  if (block.has(has_peers)) return false;
  const mark now = mark_for(block, address, packed);
  const u32 interval = block.clocks_of(now.thread()).own().interval;
  const u32 flags = block.flags() & ~has_peers;
  leave_marks(block, flags, address, now, true);
  if (for_each_load(block, flags, address, 0, [](ticket) {}) != 0) return false;
  bool is_usual = true;
  for_each_reader(block, address, false, [&](ticket by) {
    is_usual &= by.kind() != by_phase && is_surely_over(block, by, now.thread(), interval);
  });
  return is_usual;
}

// Against copies and wgmma. Returns the granule's bytes that copies have written.
CARVE_DEVICE u32 check_against_copies(const witness& from, u32 address, u32 bytes, u32 kind) {
  const bool judges = from.home().has(checks_races);
  const u32 copied =
      for_each_load(from.there(), from.home().flags(), address, bytes, [&](ticket by) {
        if (judges && !from.knows(by)) report_conflict(from, first_of(address, bytes), by);
      });
  if (judges && writes(kind)) check_readers(from, first_of(address, bytes));
  return copied;
}

constexpr u32 needs_no_cells = 1U << granule_bytes;

// An access by the block's own thread. A plain store has been done by now. Returns as above, or
// `needs_no_cells`.
CARVE_COLD u32 watch_access(shadow* block_at, u32 address, u64 packed, u32 begin, bool may_race) {
  use_standard_calls(watch_access);
  shadow& block = in_global(block_at);
  const footprint access = footprint::unpack(packed);
  const witness from{&block, &block, global_site(access.site), begin};
  const u32 bytes = granule_bytes_of(address, packed);
  const mark now = mark_for(block, address, packed);
  mark& place = leave_marks(block, block.flags(), address, now, writes(access.kind));
  const u32 copied = check_against_copies(from, address, bytes, access.kind);
  const bool judges = block.has(checks_races);
  if (judges && writes(access.kind) && copied != 0) {
    block.tables.mixes_writers = 1;
    any_mark(from, address, bytes, access.kind, false, [&](mark left, u32 common, bool) {
      if (left.is() != mark::kept_from_cell || from.knows(left)) return false;
      report_conflict(from, sighting::race, first_of(address, common), left);
      return true;
    });
  }
#pragma unroll 1
  for (u32 word = 0; judges && block.has(has_visitors) && word < 4; ++word) {
    const u32 at = address / granule_bytes * granule_bytes + 4 * word;
    if ((bytes >> 4 * word & 15) == 0) continue;
    meets_visitor(from, at, bytes >> 4 * word & 15, access.kind, sighting::race,
                  load_shared(at | block.tables.rank << 24));
  }
  const bool is_done = access.kind == read && (bytes & ~copied) == 0 &&
                       (!may_race || keep_from_cells(block, address, access.bytes(),
                                                     from.time().own().interval, place, now));
  return is_done ? needs_no_cells : copied;
}

// The access, with nothing asked of the bytes of its granule that copies have written.
CARVE_DEVICE u64 without_copied(u64 packed, u32 address, u32 copied) {
  footprint access = footprint::unpack(packed);
  access.used &= ~(copied >> address % granule_bytes);
  if (copied != 0) access.copy_from = access.copy_to = footprint::unchecked_copy;
  return access.packed();
}

// Any access but a plain store, once it is admitted.
CARVE_DEVICE void check_beside_copies(shadow& block, u32 address, u32 begin, u64 packed,
                                      bool may_race) {
  if (is_watched(block, address, footprint::unpack(packed).bytes())) {
    const u32 copied = watch_access(&block, address, packed, begin, may_race);
    if (copied == needs_no_cells) return;
    packed = without_copied(packed, address, copied);
  }
  check_access(block, address, begin, packed, may_race);
}

}  // namespace carve::checker
