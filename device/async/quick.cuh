// The usual reads and copies of a pipeline, with no call. They do what traffic.cuh and copies.cuh
// do, for one kind of kernel each, and leave anything unusual to those.
#pragma once

#include "runs.cuh"

namespace carve::checker {

// Where all accesses and copies are of 16 bytes, and by cp.async.
template <u32 Batch>
CARVE_DEVICE u32 read_after_wide_copies(shadow& block, const access_run& run) {
  mark_pair* const pairs = &block.tables.reads_at(0, 0);
  const ticket* const tickets = &block.tables.ticket_at(0, 0);
  const queue_front* const fronts = &block.tables.front_of(by_copy_group, 0);
  const bool may_skip = !run.may_race && !block.has(has_handoffs);
  u32 interval = 0;
  const mark plain = first_mark(block, block.clocks_of(run.thread), run, interval);
  if (!is_usual(block, run, has_small_copies, 0)) return read_is_unusual;
  const cell_bypass cells(block, run, interval);
  const mark own = cells.dress(plain);
  const share part = Batch == 1 ? share::alone(run, own) : share::of(run, own);
  const u32 sole_reader = part.is_divided() ? ~0U : run.thread;
  bool is_all_copied = true;
  bool is_none_copied = true;
  for_each_batch<Batch>(part.first / granule_bytes, run.last / granule_bytes,
                        part.stride / granule_bytes, [&](const u32(&granules)[Batch]) {
                          leave_reads<Batch != 1>(pairs, granules, own, part.partner, may_skip);
                          ticket by[Batch];
                          u32 copied = 0;
#pragma unroll
                          for (u32 each = 0; each < Batch; ++each) {
                            by[each] = peek(tickets[granules[each]], false);
                            copied |= by[each].who;
                          }
                          // The branch also keeps ptxas from loading the tickets one after another.
                          if (copied == 0) {
                            is_all_copied = false;
                            return;
                          }
                          is_none_copied = false;
                          queue_front waits[Batch];
#pragma unroll
                          for (u32 each = 0; each < Batch; ++each)
                            waits[each] = peek(fronts[by[each].thread()], false);
#pragma unroll
                          for (u32 each = 0; each < Batch; ++each) {
                            const ticket one = by[each];
                            is_all_copied &= one.who != 0;
                            is_all_copied &= one.kind() == by_copy_group;
                            is_all_copied &= waits[each].is_surely_done(
                                one.group(waits[each].open), interval, one.thread() == sole_reader);
                          }
                        });
  return verdict_on(part.all(is_all_copied) && cells.has_held(block), part.all(is_none_copied));
}

// In any kernel without peers.
CARVE_DEVICE u32 read_after_any_copies(shadow& block, const access_run& run) {
  if (!is_usual(block, run, 0, has_small_copies | has_bulk | has_narrow | has_arena))
    return read_is_unusual;
  const u32 flags = block.flags() & ~has_peers;
  if ((flags & has_marks) == 0) return read_is_plain;
  u32 interval = 0;
  const mark base = first_mark(block, block.clocks_of(run.thread), run, interval);
  bool is_all_copied = true;
  bool is_none_copied = true;
#pragma unroll 1
  for (u32 address = run.first; address <= run.last; address += run.stride) {
    if ((flags & has_arena) != 0 && is_busy(block, address, run.bytes, 0)) return read_is_unusual;
    const mark now = base.at(address);
    mark& place = leave_marks(block, flags, address, now, false);
    bool is_over = true;
    const u32 copied = for_each_load(block, flags, address, now.bytes(), [&](ticket by) {
      is_over &= is_surely_over(block, by, run.thread, interval);
    });
    if (!is_over) return read_is_unusual;
    is_all_copied =
        is_all_copied && (now.bytes() & ~copied) == 0 &&
        (!run.may_race || keep_from_cells(block, address, run.bytes, interval, place, now));
    is_none_copied &= copied == 0;
  }
  return verdict_on(is_all_copied, is_none_copied);
}

// A cp.async with good operands, where all is of 16 bytes. False, and with no trace, if it is
// unusual.
CARVE_DEVICE bool start_wide_copy(shadow& block, u32 address, ticket made) {
  if ((block.flags() & (annex_shape | checks_races)) != (has_small_copies | checks_races))
    return false;
  annex& tables = block.tables;
  const u32 interval = block.clocks_of(made.thread()).own().interval;
  const mark_pair& reads_at = tables.reads_at(address, 0);
  const mark& write_at = tables.write_at(address, 0);
  ticket& slot = tables.ticket_at(address, 0);
  const ticket before = peek(slot, false);
  if (before.who != 0 && !is_surely_over(block, before, made.thread(), interval)) return false;
  poke(slot, made);
  const ticket after = peek_again(slot);
  const mark_pair reads = peek(reads_at, false);
  const mark written = peek(write_at, false);
  if (!after.is(made)) return false;
  if (!reads.has_any_of(interval) && !written.is_of(interval)) return true;
  poke(slot, before);
  return false;
}

}  // namespace carve::checker
