// The issue of each kind of copy: its operands, its conflicts, and the ticket that it leaves.
#pragma once

#include "notices.cuh"
#include "phases.cuh"
#include "quick.cuh"
#include "ranges.cuh"
#include "tensor_box.hpp"

namespace carve::checker {

// An address in shared memory, and the array that it was traced to.
struct place {
  u32 address;
  u32 begin;
  u32 extent;
};

// Fills in the array where it stands for the whole allocation. False if the range is refused.
CARVE_DEVICE bool admit_range(shadow& block, u32 site, place& at, u32 bytes, u32 alignment) {
  settle_bounds(block, at.begin, at.extent);
  const u32 address = at.address & address_mask;
  const u32 offset = address - at.begin;
  const bool fits = offset <= at.extent && bytes <= at.extent - offset;
  const bool is_aligned = (address & (alignment - 1)) == 0;
  if (fits && is_aligned) return true;
  const bool is_misaligned = offset < at.extent && !is_aligned;
  report_fatal(&block, is_misaligned ? sighting::start_misaligned : sighting::out_of_bounds, site,
               {address, at.begin}, {is_misaligned ? alignment : bytes, at.extent});
  return false;
}

// A range in an arena must stay in the buffer that it starts in.
CARVE_COLD void check_one_buffer(shadow* block, u32 site, u32 address, u32 bytes) {
  const recorded_view* view = block->guard == 0 ? nullptr : nearest_buffer(*block, address);
  if (view == nullptr) return;
  const u32 end = view->address + view->bytes;
  if (address >= view->address && address + bytes <= end) return;
  report_fatal(block, sighting::in_guard_band, site,
               {address < view->address ? address : larger(address, end), 0}, {});
}

CARVE_DEVICE void check_global(shadow& block, u32 site, const void* pointer, u32 bytes,
                               u32 alignment) {
  const auto address = reinterpret_cast<u64>(pointer);
  const auto low = static_cast<u32>(address);
  const bool is_elsewhere = __isShared(pointer) != 0 || __isLocal(pointer) != 0;
  if (is_elsewhere || (low & (alignment - 1)) != 0) {
    report_fatal(&block, is_elsewhere ? sighting::not_global : sighting::global_misaligned, site,
                 {low, 0}, {alignment, 0});
  } else if (const u64 stray = shadows().gaps.stray_among(address, bytes)) {
    report_fatal(&block, sighting::stray_global, site, {},
                 {static_cast<u32>(stray), static_cast<u32>(stray >> 32)});
  }
}

CARVE_DEVICE u32 words_of(u32 address, u32 bytes) {
  return ((1U << bytes / 4) - 1) << address / 4 % 4;
}

// Of 4 to 16 bytes. Copies of one source to one place write the same, and so do not conflict.
CARVE_COLD void start_small_copy(witness from, u32 address, ticket made, u32 aim) {
  use_standard_calls(start_small_copy);
  annex& tables = from.tables();
  ticket& slot = tables.ticket_at(address, tables.slot_of(address));
  if (!from.home().has(checks_races)) return poke(slot, ticket::landed(made.words()));
  const u32 bytes = made.bytes();
  bool is_repeated = false;
  const auto judge = [&](ticket by) {
    if (aim == to_reduce || from.knows(by)) return;
    const bool is_same = made.kind() == by_copy_group && by.kind() == by_copy_group &&
                         by.words() == made.words() && by.source() == made.source();
    is_repeated = is_repeated || is_same;
    if (!is_same) report_conflict(from, address, by);
  };
  for_each_load(from.there(), from.home().flags(), address, bytes, judge);
  poke(slot, made);
  ask_for_fine_work(from, address);
  // Another lane may have come with this one.
  const ticket held = is_far(from.home()) ? from.see(slot) : peek_again(slot);
  if (!held.is(made) && (held.words() & made.words()) != 0) judge(held);
  if (is_repeated) poke(slot, ticket::landed(made.words()));

  check_readers(from, address);
  any_mark(from, address, bytes, write, true, [&](mark left, u32 common, bool is_write) {
    if (!from.knows(left)) {
      report_conflict(from, sighting::copy_conflict, first_of(address, common), left);
      return true;
    }
    // What it overwrites needs no proxy fence any more.
    if (is_write && common == left.bytes())
      wipe(tables.write_at(address, tables.slot_of(first_of(address, common))));
    return false;
  });
#pragma unroll 1
  for (u32 words = from.there().has(has_visitors) ? made.words() : 0; words != 0;
       words &= words - 1) {
    meets_visitor(from, address / granule_bytes * granule_bytes + 4 * lowest_bit(words), 15, write,
                  sighting::copy_conflict, 0);
  }
}

CARVE_DEVICE void start_cp_async(shadow& block, u32 site, place to, u32 bytes, const void* source,
                                 u32 source_bytes) {
  if (!admit_range(block, site, to, bytes, bytes)) return;
  const u32 address = to.address & address_mask;
  if (source_bytes > bytes)
    report_fatal(&block, sighting::source_size, site, {}, {source_bytes, bytes});
  if (source_bytes != 0) check_global(block, site, source, source_bytes, bytes);
  if (block.has(has_arena) && is_busy(block, address, bytes, 0))
    check_one_buffer(&block, site, address, bytes);
  const u32 thread = thread_rank();
  const u32 hash =
      source_bytes == 0 ? 0 : static_cast<u32>(reinterpret_cast<u64>(source)) * 0x9E3779B1 >> 25;
  const ticket made = ticket::in_group(site, thread, by_copy_group,
                                       block.tables.front_of(by_copy_group, thread).open,
                                       words_of(address, bytes), hash);
  if (!start_wide_copy(block, address, made))
    start_small_copy({&block, &block, site, to.begin}, address, made, to_write);
}

// A copy counts on an mbarrier of the block that it goes to.
CARVE_DEVICE void check_one_block(shadow& block, u32 site, u32 how, u32 address, u32 barrier) {
  if (rank_in(block, address, how) == rank_in(block, barrier, how)) return;
  report_fatal(&block, sighting::barrier_elsewhere, site, {((address >> 24) + 1) << 24, 0},
               {barrier >> 24, 0});
}

// st.async and red.async.
CARVE_DEVICE void start_async_store(shadow& block, u32 site, u32 how, place to, u32 bytes,
                                    u32 barrier) {
  if (!admit_range(block, site, to, bytes, bytes)) return;
  check_one_block(block, site, how, to.address, barrier);
  shadow* there = reach(block, rank_in(block, to.address, how), site, true);
  if (there == nullptr) return;
  const u32 address = to.address & address_mask;
  if (block.has(has_arena)) check_one_buffer(&block, site, address, bytes);
  const witness from{&block, there, site, to.begin};
  const ticket made = issue_on(from, how, barrier, bytes, words_of(address, bytes));
  start_small_copy(from, address, made, (how & reduces) != 0 ? to_reduce : to_write);
  __threadfence();
}

// One side of a bulk copy. For a tensor, `global` is its map. A box with no bytes is refused.
CARVE_DEVICE tensor_box admit_bulk(shadow* block, u32 site, u32 how, place& at, const void* global,
                                   u32 bytes) {
  tensor_box box{bytes, bytes};
  if ((how & is_tensor) != 0) {
    box = tensor_box::of(static_cast<const u32*>(global));
  } else if (bytes % 16 != 0) {
    report_fatal(block, sighting::bulk_size, site, {}, {bytes, 0});
  } else if (global != nullptr && bytes != 0) {
    check_global(*block, site, global, bytes, 16);
  }
  if (box.bytes == 0) return {};
  if (!admit_range(*block, site, at, box.bytes, (how & is_tensor) != 0 ? 128 : 16)) return {};
  if (block->has(has_arena)) check_one_buffer(block, site, at.address & address_mask, box.bytes);
  return box;
}

// Into block `rank`. Returns its ticket.
CARVE_DEVICE ticket start_bulk_load(shadow* block, u32 site, u32 how, u32 rank, place to,
                                    tensor_box box, u32 barrier) {
  shadow* there = reach(*block, rank, site, true);
  if (there == nullptr) return ticket::landed(15);
  const witness from{block, there, site, to.begin};
  const u32 address = to.address & address_mask;
  const u32 end = block->has(checks_races) && box.extent == box.bytes ? address + box.bytes : 0;
  const posting posted(from, address, end, (how & reduces) != 0 ? to_reduce : to_write);
  const ticket made = issue_on(from, how, barrier, box.bytes, 0);
  posted.compare(from);
  if (end != 0 && !made.is_landed()) {
    claim_destination(from, address, end, made, (how & reduces) != 0);
  } else {
    fill_range(there, address, detail::smaller(address + box.extent, block->end));
  }
  posted.take_down();
  if (from.is_abroad()) __threadfence();
  return made;
}

CARVE_DEVICE void load_in_bulk(shadow& block, u32 site, u32 how, place to, u32 bytes,
                               const void* source, u32 barrier) {
  const tensor_box box = admit_bulk(&block, site, how, to, source, bytes);
  if (box.bytes == 0) return;
  check_one_block(block, site, how, to.address, barrier);
  start_bulk_load(&block, site, how, rank_in(block, to.address, how), to, box, barrier);
}

// As with any copy, a source is blamed only if nothing of it is written.
CARVE_DEVICE void read_in_bulk(shadow* block, u32 site, place source, tensor_box box,
                               ticket until) {
  const u32 begin = source.address & address_mask;
  const u32 end = begin + box.bytes;
  bool has_met_write = false;
  if (block->has(checks_races) && box.extent == box.bytes && !until.is_landed()) {
    const witness from{block, block, site, source.begin};
    const posting posted(from, begin, end, to_read);
    posted.compare(from);
    has_met_write = claim_source(from, begin, end, until);
    posted.take_down();
  }
  // An arena makes its bytes unwritten again, but leaves their marks.
  if (!block->has(checks_unwritten) || (has_met_write && !block->has(has_arena))) return;
#pragma unroll 1
  for (u32 address = begin; address < end; address += granule_bytes) {
    if (is_written(block, address, false)) return;
  }
  report_unwritten(block, site, {begin, source.begin}, true);
}

CARVE_DEVICE void start_bulk_store(shadow& block, u32 site, place source, tensor_box box) {
  thread_state& own = block.tables.state_of(thread_rank());
  own.last_store = (site & site_mask) + 1;
  own.last_store_group = block.tables.front_of(by_bulk_group, thread_rank()).open;
  read_in_bulk(&block, site, source, box,
               ticket::in_group(site, thread_rank(), by_bulk_group, own.last_store_group));
}

// As the thread ends.
CARVE_DEVICE void check_stores_are_over(shadow& block) {
  const thread_state& own = block.tables.state_of(thread_rank());
  if (own.last_store != 0 &&
      own.last_store_group >= block.tables.front_of(by_bulk_group, thread_rank()).done) {
    report(&block, sighting::never_awaited, own.last_store - 1, thread_rank(), {}, {1, 0});
  }
}

}  // namespace carve::checker
