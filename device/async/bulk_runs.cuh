// The usual reads and stores in a kernel whose only copies are bulk ones. They do what traffic.cuh
// does, and leave anything unusual to it.
#pragma once

#include "band.cuh"

namespace carve::checker {

// Calls `visit(page, address, last)` for each page of the run, until it returns false. It must
// advance `address` past `last`.
template <class Visit>
CARVE_DEVICE bool for_each_page(page* pages, const access_run& run, Visit visit) {
#pragma unroll 1
  for (u32 address = run.first; address <= run.last;) {
    if (!visit(pages[address / page_bytes], address,
               detail::smaller(address | (page_bytes - 1), run.last)))
      return false;
  }
  return true;
}

template <class Marks>
CARVE_DEVICE mark_table<Marks> table_from(shadow& block, Marks& first) {
  return {&first, block.has(has_narrow) ? block.tables.granules : 0};
}

// For one lane's part of a read by the whole warp.
CARVE_DEVICE u32 read_swatch(shadow& block, u32 thread, const band& lanes, const swatch& part,
                             mark own) {
  page& around = block.tables.page_at(part.line);
  lanes.note(around.pair_for(false), part, own);
  const page_summary summary = peek(around.summary, false);
  ticket by = summary.load;
  if (summary.has(page_summary::lines) || by.is_none()) {
    line& near = around.line_at(part.line);
    const u64 filled = peek(around.filled, false) & part.granules();
    if (summary.has(page_summary::lines)) lanes.note(near.left.reads, part, own);
    const claim held = peek(near.load, false);
    if ((held.granules & part.granules()) != 0) {
      if (!by.is_none()) return read_is_unusual;
      by = held.by;
    }
    if (filled != part.granules())
      return filled == 0 && by.is_none() ? read_is_plain : read_is_unusual;
  }
  return by.is_none() || is_phase_surely_over(block, by, thread, all_lanes) ? read_is_done
                                                                            : read_is_unusual;
}

// `hull` spans `count` reads off one base. Any of them may race only if they all may.
CARVE_DEVICE u32 read_side_by_side(shadow& block, const access_run& hull, const listed_read* reads,
                                   u32 count) {
  const u32 flags = block.flags();
  const bool minds_cells = hull.may_race && block.tables.mixes_writers != 0;
  u32 interval = 0;
  mark own = first_mark(block, block.ticking_clocks_of(hull.thread), hull, interval);
  if (!is_usual(block, hull, has_bulk, has_narrow) || !annex::has_stripes(flags) || minds_cells)
    return read_is_unusual;
  if (hull.may_race) own = own.as(mark::kept_from_cell);
  const band lanes(hull.thread, hull.first, lowest_bit(hull.bytes), reinterpret_cast<u64>(reads));
  if (!lanes.exists()) return read_is_unusual;
  own = level_ticks(block.ticking_clocks_of(hull.thread), own);
  u32 verdicts = 0;
#pragma unroll 1
  for (u32 index = lanes.own_access(), done = 0; done < count; done += lanes.accesses_a_step()) {
    const listed_read read = peek(reads[detail::smaller(done + index, count - 1)], false);
    const swatch part = lanes.own_part(read.offset);
    const stripe whole = lanes.stripe_of(part, own.at_site(own.site() + read.site));
    stripe ousted{{0, 0}};
    if (done + index < count && !part.is_empty()) {
      ousted = exchange(block.tables.stripes_at(part.line)[whole.slot()], whole);
      verdicts |=
          1U << read_swatch(block, hull.thread, lanes, part, own.at_site(whole.packed.site()));
    }
    rehouse(block, part.line, ousted, whole, interval);
  }
  const auto all_are = [&](u32 verdict) {
    return __all_sync(all_lanes, (verdicts & ~(1U << verdict)) == 0) != 0;
  };
  // A first write over copied bytes may not have seen the stripes.
  if (hull.may_race && block.tables.mixes_writers != 0) verdicts = ~0U;
  return all_are(read_is_done)    ? read_is_done
         : all_are(read_is_plain) ? read_is_plain
                                  : read_is_unusual;
}

CARVE_DEVICE u32 read_after_bulk_copies(shadow& block, const access_run& run) {
  const mark_table<mark_pair> reads = table_from(block, block.tables.reads_at(0, 0));
  page* const pages = &block.tables.page_at(0);
  u32 interval = 0;
  const mark plain = first_mark(block, block.ticking_clocks_of(run.thread), run, interval);
  if (!is_usual(block, run, has_bulk, has_narrow)) return read_is_unusual;
  const cell_bypass cells(block, run, interval);
  const mark own = cells.dress(plain);
  if (run.first == run.last) {
    reads.at(run.first).note(own.at(run.first));
  } else {
    leave_reads(reads, share::of(run, own), run.last, own);
  }
  bool is_all_copied = true;
  bool is_none_copied = true;
  ticket judged{0, 0};
  const auto is_over = [&](ticket by) {
    if (by.is(judged) || by.is_none()) return true;
    judged = by;
    return is_load_surely_over(block, by, run.thread);
  };
  const bool is_judged = for_each_page(pages, run, [&](page& around, u32& address, u32 end) {
    around.pair_for(false).note(own);
    const page_summary summary = peek(around.summary, false);
    const u64 filled = peek(around.filled, false);
    if (!is_over(summary.load)) return false;
#pragma unroll 1
    for (; address <= end; address += run.stride) {
      is_all_copied &= has_granule(filled, address);
      is_none_copied &= !has_granule(filled, address);
      if (!summary.has(page_summary::lines)) continue;
      line& near = around.line_at(address);
      near.left.reads.note(own);
      const claim part = peek(near.load, false);
      if (has_granule(part.granules, address) && !is_over(part.by)) return false;
    }
    return true;
  });
  return is_judged ? verdict_on(is_all_copied && cells.has_held(block), is_none_copied)
                   : read_is_unusual;
}

// The granules of a page that copies have written, or may still read unless `is_over(ticket)`.
template <class IsOver>
CARVE_DEVICE u64 taken_granules(const page& around, u32 tags, IsOver is_over) {
  u64 taken = peek(around.filled, false);
  for_each_tag(tags, [&](u32 slot, u32) {
    const claim reader = peek(around.readers[slot], false);
    if (reader.by.kind() == by_phase || !is_over(reader.by)) taken |= reader.granules;
    return true;
  });
  return taken;
}

CARVE_DEVICE bool store_side_by_side(shadow& block, const access_run& run, mark own, u32 interval) {
  const band lanes(run.thread, run.first, lowest_bit(run.bytes), run.key());
  if (!lanes.exists()) return false;
  own = level_ticks(block.ticking_clocks_of(run.thread), own);
  const auto is_over_for_all = [&](ticket by) {
    return is_group_surely_over(block, by.kind(), by,
                                by.kind() == by_wgmma_group ? run.thread : ~0U, interval);
  };
  bool is_free = true;
#pragma unroll 1
  for (u32 offset = lanes.own_access() * run.stride; offset <= run.last - run.first;
       offset += lanes.accesses_a_step() * run.stride) {
    const swatch part = lanes.own_part(offset);
    if (part.is_empty()) continue;
    page& around = block.tables.page_at(part.line);
    warm<3>(&around);
    const page_summary summary = peek(around.summary, false);
    lanes.note(around.pair_for(true), part, own);
    if (summary.has(page_summary::lines))
      lanes.note(around.line_at(part.line).left.writes, part, own);
    is_free &=
        (taken_granules(around, summary.reader_tags, is_over_for_all) & part.granules()) == 0;
  }
  return __all_sync(all_lanes, is_free) != 0;
}

// The store itself is next, and needs its cell.
CARVE_DEVICE void leave_write(shadow& block, mark_table<mark> writes, u32 address, mark own) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(block.cells() + address / 4));
  asm volatile("st.global.L1::no_allocate.v2.b32 [%0], {%1, %2};" ::"l"(&writes.at(address)),
               "r"(own.at(address).who), "r"(own.when)
               : "memory");
}

// Leaves the marks of one store in its page. Returns whether no copy has written or still reads it.
CARVE_DEVICE bool enter_page(shadow& block, const clocks& time, const thread_clock& clock,
                             u32 address, mark own) {
  page& around = block.tables.page_at(address);
  warm<3>(&around);
  const page_summary summary = peek(around.summary, false);
  // A store would cost the next look at this page a trip to L2.
  if (!peek(around.left.writes, false).has_two_like(own)) around.pair_for(true).note(own);
  if (summary.has(page_summary::lines)) around.line_at(address).left.writes.note(own);
  const u64 taken = taken_granules(around, summary.reader_tags, [&](ticket by) {
    return has_heard_of_group(block, time, clock, by) ||
           is_surely_over(block, by, time.thread, clock.interval);
  });
  return !has_granule(taken, address);
}

// True if they are to bytes that no copy has written, and that none still reads.
template <bool IsSingle>
CARVE_DEVICE bool store_beside_bulk_copies(shadow& block, const access_run& run) {
  const mark_table<mark> writes = table_from(block, block.tables.write_at(0, 0));
  const clocks time = block.ticking_clocks_of(run.thread);
  const thread_clock clock = time.own();
  const mark own =
      run.blank.filled_in(block.tables.first_site, 0, run.thread, clock.interval, clock.tick);
  if (!is_usual(block, run, has_bulk, has_narrow) || !block.has(checks_races)) return false;
  if constexpr (IsSingle) {
    leave_write(block, writes, run.first, own);
    return enter_page(block, time, clock, run.first, own);
  } else {
#pragma unroll 1
    for (u32 address = run.first; address <= run.last; address += run.stride)
      leave_write(block, writes, address, own);
    bool is_free = store_side_by_side(block, run, own, clock.interval);
    if (is_free) return true;
    is_free = true;
#pragma unroll 1
    for (u32 address = run.first; is_free && address <= run.last; address += run.stride)
      is_free = enter_page(block, time, clock, address, own);
    return is_free;
  }
}

}  // namespace carve::checker
