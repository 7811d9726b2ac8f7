// Compares an access to some bytes of one granule with all that is recorded of them.
#pragma once

#include "witness.cuh"

namespace carve::checker {

CARVE_DEVICE bool has_granule(u64 granules, u32 address) {
  return (granules >> address % page_bytes / granule_bytes & 1) != 0;
}

CARVE_DEVICE u32 first_of(u32 address, u32 bytes) {
  return address / granule_bytes * granule_bytes + lowest_bit(bytes);
}

// Calls `visit(ticket)` for each copy that writes some of `bytes`. Returns the granule's bytes that
// copies have written. `flags` are the kernel's, and fold away where they are constants.
template <class Visit>
CARVE_DEVICE u32 for_each_load(shadow& block, u32 flags, u32 address, u32 bytes, Visit visit) {
  const bool is_far = (flags & has_peers) != 0;
  annex& tables = block.tables;
  u32 copied = 0;
  if ((flags & has_small_copies) != 0) {
#pragma unroll 1
    for (u32 slot = 0; slot < annex::slots_for(flags); ++slot) {
      const ticket by = peek(tables.ticket_at(address, slot), is_far);
      copied |= by.bytes();
      if ((by.bytes() & bytes) != 0) visit(by);
    }
  }
  if ((flags & has_bulk) != 0) {
    page& around = tables.page_at(address);
    const page_summary summary = peek(around.summary, is_far);
    if (has_granule(peek(around.filled, is_far), address)) copied = 0xFFFF;
    if (!summary.load.is_none()) visit(summary.load);
    if (summary.has(page_summary::lines)) {
      const claim part = peek(around.line_at(address).load, is_far);
      if (has_granule(part.granules, address)) visit(part.by);
    }
  }
  return copied;
}

// Against other blocks' accesses to a word. A write of `value` is compared with theirs, if it is a
// plain one.
CARVE_COLD bool meets_visitor(witness from, u32 address, u32 bytes, u32 kind, u32 what, u32 value) {
  use_standard_calls(meets_visitor);
  if (!is_possible(has_visitors)) return false;
#pragma unroll 1
  for (u32 is_write = writes(kind) ? 0 : 1; is_write < 2; ++is_write) {
    const visitor other = peek(from.tables().visitor_at(address, is_write != 0), true);
    u32 common = other.bytes & bytes;
    if (what == sighting::race && kind == write && other.kind == write)
      common &= ~equal_bytes(value, other.value);
    if (common == 0 || !conflict(kind, other.kind) ||
        knows_moment(from.home(), peer_of(from.home(), other.rank), other.thread, other.moment())) {
      continue;
    }
    report_conflict(from, what, address / 4 * 4 + lowest_bit(common), other.site, other.thread,
                    other.rank);
    return true;
  }
  return false;
}

// The `index`th mark that the stripes of this interval have for the granule; none where there is no
// such. Returns the next index to ask for.
CARVE_DEVICE u32 mark_in_stripes(annex& tables, u32 address, u32 interval, u32 index, mark& found) {
  const stripe held = peek(tables.stripes_at(address)[index / granule_bytes], false);
  found = {0, 0};
  if (!held.packed.is_of(interval)) return index + granule_bytes - index % granule_bytes;
  const u32 element =
      held.index_at(address % line_bytes / granule_bytes * granule_bytes + index % granule_bytes);
  if (element < lanes_per_warp) found = held.mark_of(element);
  return index + held.element_bytes();
}

// Calls `visit(mark, common bytes, is_write)` for each plain access that conflicts with one of
// `kind`, until it returns true.
template <class Visit>
CARVE_DEVICE bool any_mark(const witness& from, u32 address, u32 bytes, u32 kind, bool with_writes,
                           Visit visit) {
  annex& tables = from.tables();
  // Otherwise a read of an earlier interval cannot matter.
  const bool minds_old_reads = from.is_abroad() || from.home().has(checks_read_fences);
  const u32 interval = from.time().own().interval;
  const bool minds_stripes = writes(kind) && annex::has_stripes(from.home().flags()) &&
                             peek(tables.page_at(address).left.reads, false).has_any_of(interval);
  // The stripes come as one more slot, so that `visit` is inlined once.
#pragma unroll 1
  for (u32 slot = 0; slot < tables.slots + (minds_stripes ? 1 : 0); ++slot) {
    const bool is_striped = slot == tables.slots;
    const mark_pair reads =
        writes(kind) && !is_striped ? from.see(tables.reads_at(address, slot)) : mark_pair{};
    const mark written =
        with_writes && !is_striped ? from.see(tables.write_at(address, slot)) : mark{};
    if (!is_striped && written.is() == mark::none && !minds_old_reads &&
        !reads.has_any_of(interval))
      continue;
#pragma unroll 1
    for (u32 index = 0; index < (is_striped ? stripe::per_line * granule_bytes : 3);) {
      const bool is_write = index == 0 && !is_striped;
      mark left = index == 0 ? written : index == 1 ? reads.marks[0] : reads.marks[1];
      index = is_striped ? mark_in_stripes(tables, address, interval, index, left) : index + 1;
      const u32 common = left.bytes() & bytes;
      if (common == 0 || (left.is() == mark::atomic && is_atomic(kind))) continue;
      if (visit(left, common, is_write)) return true;
    }
  }
  return false;
}

// Calls `visit(ticket)` for each copy and wgmma that reads the granule.
template <class Visit>
CARVE_DEVICE void for_each_reader(shadow& block, u32 address, bool is_far, Visit visit) {
  if (!block.has(has_bulk)) return;
  const page& around = block.tables.page_at(address);
  u32 present = 0;
#pragma unroll
  for (u32 index = 0; index < page::most_readers; ++index)
    present |= u32{has_granule(peek(around.readers[index].granules, is_far), address)} << index;
  for_each_bit(present, [&](u32 index) {
    const claim reader = peek(around.readers[index], is_far);
    if (has_granule(reader.granules, address)) visit(reader.by);
  });
}

CARVE_DEVICE void check_readers(const witness& from, u32 address) {
  for_each_reader(from.there(), address, is_far(from.home()), [&](ticket by) {
    if (!from.knows(by, true)) report_conflict(from, address, by, true);
  });
}

// Says that bulk copies must look at this page's granules.
CARVE_DEVICE void ask_for_fine_work(const witness& from, u32 address) {
  if (!from.there().has(has_bulk)) return;
  page_summary& summary = from.tables().page_at(address).summary;
  if (!from.see(summary).has(page_summary::fine_work)) summary.set(page_summary::fine_work);
}

}  // namespace carve::checker
