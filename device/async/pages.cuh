// Lays the claim of a bulk copy or a wgmma on pages, and compares it with what is there.
#pragma once

#include "../unwritten.hpp"
#include "granules.cuh"
#include "proxy.cuh"

namespace carve::checker {

constexpr u64 whole_page = ~u64{0};

// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum purpose : u32 { to_read, to_write, to_reduce };

CARVE_DEVICE u32 first_of_page(u32 page_address, u64 granules) {
  return page_address + (__ffsll(static_cast<long long>(granules)) - 1) * granule_bytes;
}

// The granules of [begin, end) in the page at `address`, which has some.
CARVE_DEVICE u64 granules_within(u32 address, u32 begin, u32 end) {
  const u32 first = (larger(begin, address) - address) / granule_bytes;
  const u32 last = (detail::smaller(end - address, page_bytes) - 1) / granule_bytes;
  return whole_page << first & whole_page >> (63 - last);
}

CARVE_DEVICE bool needs_fence(const witness& from, bool is_write) {
  return is_write || from.home().has(checks_read_fences);
}

// Against plain accesses, small copies and visitors. It stops at the first finding.
CARVE_COLD void check_granules(witness from, u32 page_address, u64 granules, u32 kind) {
  use_standard_calls(check_granules);
  annex& tables = from.tables();
#pragma unroll 1
  for (; granules != 0; granules &= granules - 1) {
    const u32 address = first_of_page(page_address, granules);
    const auto is_wrong = [&](mark left, u32 common, bool is_write) {
      const bool is_known = from.knows(left);
      if (is_known && (!needs_fence(from, is_write) || is_fenced(from, left))) return false;
      report_conflict(from, is_known ? sighting::no_proxy_fence : sighting::copy_conflict,
                      first_of(address, common), left);
      return true;
    };
    if (any_mark(from, address, 0xFFFF, kind, true, is_wrong)) return;
#pragma unroll 1
    for (u32 slot = 0; from.there().has(has_small_copies) && slot < tables.slots; ++slot) {
      const ticket by = from.see(tables.ticket_at(address, slot));
      if (by.words() != 0 && !from.knows(by)) return report_conflict(from, address, by);
    }
#pragma unroll 1
    for (u32 word = 0; from.there().has(has_visitors) && word < 4; ++word) {
      if (meets_visitor(from, address + 4 * word, 15, kind, sighting::copy_conflict, 0)) return;
    }
  }
}

// Whether the marks that stand for a page leave no doubt.
CARVE_COLD bool are_settled(witness from, mark_pair writes, mark_pair reads) {
  use_standard_calls(are_settled);
#pragma unroll 1
  for (u32 index = 0; index < 4; ++index) {
    const mark_pair pair = index < 2 ? writes : reads;
    const mark left = index % 2 == 0 ? pair.marks[0] : pair.marks[1];
    if (left.is() == mark::none) continue;
    if (!from.knows(left) || (needs_fence(from, index < 2) && !is_surely_fenced(from, left)))
      return false;
  }
  return true;
}

CARVE_COLD void check_claim(witness from, u32 page_address, claim other, bool is_source) {
  use_standard_calls(check_claim);
  if (!from.knows(other.by, is_source))
    report_conflict(from, first_of_page(page_address, other.granules), other.by, is_source);
}

// One operation's way over pages. It remembers what it has judged, as the next page has the same.
class claimant {
 public:
  CARVE_DEVICE claimant(const witness& from, ticket by, u32 aim)
      : from_(from), by_(by), aim_(aim), is_far_(is_far(from.home())) {}

  // Returns the granules that were known to be written before.
  CARVE_DEVICE u64 take(u32 address, u64 granules) {
    page& at = from_.tables().page_at(address);
    const page_summary summary = peek(at.summary, is_far_);
    const claim whole = peek(at.load, is_far_);
    if (aim_ == to_read) {
      add_reader(at, granules);
    } else {
      if ((granules & ~summary.filled) != 0) set_bits(&at.summary.filled, granules);
      if (granules == whole_page) poke(at.load, {granules, by_});
    }
    const mark_pair writes = peek(at.writes, is_far_);
    const mark_pair reads = aim_ == to_read ? mark_pair{} : peek(at.reads, is_far_);
    if (aim_ != to_read) {
      claim readers[page::most_readers];
#pragma unroll
      for (u32 index = 0; index < page::most_readers; ++index)
        readers[index] = peek(at.readers[index], is_far_);
#pragma unroll
      for (u32 index = 0; index < page::most_readers; ++index)
        judge(address, granules, readers[index], true, judged_readers_[index]);
    }
    if (aim_ != to_reduce) judge(address, granules, whole, false, judged_load_);
    const bool adds_part = aim_ != to_read && granules != whole_page;
    if (summary.has_parts != 0 || adds_part) take_parts(at, address, granules, adds_part);

    const bool has_marks = (writes.marks[0].when | writes.marks[1].when | reads.marks[0].when |
                            reads.marks[1].when) != 0;
    if (summary.has_fine_work != 0 || (has_marks && !are_settled(from_, writes, reads)))
      check_granules(from_, address, granules, aim_ == to_read ? read : write);
    if (has_marks && aim_ != to_read && granules == whole_page) {
      poke(at.writes, {});
      poke(at.reads, {});
    }
    return summary.filled;
  }

  // For a load of a whole page of the thread's own block. False if there is anything on it that has
  // not been judged on the page before.
  CARVE_DEVICE bool take_as_before(page& at, u32 interval) {
    const page_summary summary = peek(at.summary, false);
    const mark_pair reads = peek(at.reads, false);
    const mark_pair writes = peek(at.writes, false);
    const auto news = [](ticket held, ticket judged) {
      return (held.who ^ judged.who) | (held.until ^ judged.until);
    };
    u32 unusual = summary.has_parts | summary.has_fine_work | writes.marks[0].when |
                  writes.marks[1].when | news(peek(at.load.by, false), judged_load_);
#pragma unroll
    for (u32 index = 0; index < page::most_readers; ++index)
      unusual |= news(peek(at.readers[index].by, false), judged_readers_[index]);
    if (unusual != 0 || reads.marks[0].is_of(interval) || reads.marks[1].is_of(interval))
      return false;
    if (summary.filled != whole_page) set_bits(&at.summary.filled, whole_page);
    poke(at.load, {whole_page, by_});
    return true;
  }

 private:
  CARVE_DEVICE void judge(u32 address, u64 granules, claim other, bool is_source, ticket& judged) {
    other.granules &= granules;
    if (other.by.is({})) judged = {};
    if (other.granules == 0 || other.by.is(judged)) return;
    judged = other.by;
    if (!is_source && !from_.is_abroad() &&
        is_surely_over(from_.home(), other.by, thread_rank(), 0))
      return;
    check_claim(from_, address, other, is_source);
  }

  // How well `held` can give way: 3 if one claim can stand for both, down to 0 if it is still
  // needed.
  [[nodiscard]] CARVE_DEVICE u32 spareness(claim held, u64 granules) const {
    if (held.granules == 0) return 2;
    if (held.by.ends_with(by_)) return 3;
    if (held.by.kind() != by_.kind() || held.by.thread() != by_.thread()) return 0;
    const bool is_over =
        held.by.kind() != by_phase && is_surely_over(from_.home(), held.by, thread_rank(), 0);
    const bool overlaps = (held.granules & granules) != 0;
    return (held.granules & ~granules) == 0 || (is_over && overlaps) ? 2 : is_over ? 1 : 0;
  }

  // Warpgroups, and stores from different quarters of the page, try different slots first.
  CARVE_DEVICE void add_reader(page& at, u64 granules) const {
    const u32 first = by_.kind() == by_wgmma_group ? by_.thread() / warpgroup_threads
                                                   : first_of_page(0, granules) / (page_bytes / 4);
    u32 best = first;
    u32 most = 0;
    claim made{granules, by_};
#pragma unroll 1
    for (u32 slot = first; slot < first + page::most_readers && most < 2; ++slot) {
      const claim held = peek(at.readers[slot % page::most_readers], is_far_);
      const u32 spare = spareness(held, granules);
      if (spare == 3) made = {held.granules | granules, held.by};
      if (spare > most) best = slot;
      most = larger(most, spare);
    }
    poke(at.readers[best % page::most_readers], made);
  }

  CARVE_DEVICE void take_parts(page& at, u32 address, u64 granules, bool adds) {
    if (adds) at.summary.has_parts = 1;
#pragma unroll 1
    for (u32 line = 0; line < page_bytes / line_bytes; ++line) {
      const u64 own = granules & u64{0xFF} << 8 * line;
      if (own == 0) continue;
      const claim held = peek(at.parts[line], is_far_);
      const bool joins = held.granules != 0 && held.by.ends_with(by_);
      if (adds) poke(at.parts[line], {joins ? held.granules | own : own, by_});
      if (aim_ != to_reduce) judge(address, own, held, false, judged_load_);
    }
  }

  witness from_;
  ticket by_;
  u32 aim_;
  bool is_far_;
  ticket judged_load_ = {};
  ticket judged_readers_[page::most_readers] = {};
};

CARVE_COLD void claim_range(witness from, u32 begin, u32 end, ticket by, u32 aim) {
  use_standard_calls(claim_range);
  claimant pages(from, by, aim);
  const bool may_hurry = aim == to_write && !from.home().has(has_peers | checks_read_fences);
  const u32 interval = from.time().own().interval;
#pragma unroll 1
  for (u32 address = begin / page_bytes * page_bytes; address < end;) {
    pages.take(address, granules_within(address, begin, end));
    address += page_bytes;
    page* next = &from.tables().page_at(address);
#pragma unroll 1
    while (may_hurry && address + page_bytes <= end && pages.take_as_before(*next++, interval))
      address += page_bytes;
  }
}

// For a load that cannot be followed further.
CARVE_COLD void fill_range(shadow* block, u32 begin, u32 end) {
#pragma unroll 1
  for (u32 address = begin / page_bytes * page_bytes; address < end; address += page_bytes)
    set_bits(&block->tables.page_at(address).summary.filled, granules_within(address, begin, end));
}

// Whether anything has written any of the granule's bytes; or, with `wholly`, all of them.
CARVE_COLD bool is_written(shadow* block, u32 address, bool wholly) {
  const u32 bytes = for_each_load(*block, block->flags, address, 0, [](ticket) {}) |
                    written_among(block->cells(), address, granule_bytes);
  return wholly ? bytes == 0xFFFF : bytes != 0;
}

}  // namespace carve::checker
