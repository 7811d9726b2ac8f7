// Compares a bulk copy or a wgmma with the plain accesses that came before it.
#pragma once

#include "granules.cuh"
#include "proxy.cuh"

namespace carve::checker {

constexpr u64 whole_page = ~u64{0};

// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum purpose : u32 { to_read, to_write, to_reduce };

CARVE_DEVICE u32 first_of_page(u32 page_address, u64 granules) {
  return page_address + (__ffsll(static_cast<long long>(granules)) - 1) * granule_bytes;
}

CARVE_DEVICE u32 last_of_page(u32 page_address, u64 granules) {
  return page_address + (63 - __clzll(static_cast<long long>(granules))) * granule_bytes;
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

// Whether the marks that stand for a page or a line leave no doubt.
CARVE_COLD bool are_known(witness from, traces all) {
  use_standard_calls(are_known);
#pragma unroll 1
  for (u32 index = 0; index < 4; ++index) {
    const mark_pair pair = index < 2 ? all.writes : all.reads;
    const mark left = index % 2 == 0 ? pair.marks[0] : pair.marks[1];
    if (left.is() == mark::none) continue;
    if (!from.knows(left) || (needs_fence(from, index < 2) && !is_surely_fenced(from, left)))
      return false;
  }
  return true;
}

}  // namespace carve::checker
