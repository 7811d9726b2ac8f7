// The shared operands of a wgmma. Each lane takes eight rows: a warp its own 16 of A, and a quarter
// of B.
#pragma once

#include "copies.cuh"
#include "operand.hpp"

namespace carve::checker {

// Padding may lie beside data in a granule, so only one with nothing written is blamed.
CARVE_COLD void check_operand_written(witness from, u32 page_address, u64 granules) {
  use_standard_calls(check_operand_written);
  u64 whole = 0;
#pragma unroll 1
  for (; granules != 0; granules &= granules - 1) {
    const u32 address = first_of_page(page_address, granules);
    if (is_written(from.home_at, address, true)) {
      whole |= granules & (0 - granules);
    } else if (!is_written(from.home_at, address, false)) {
      return report_unwritten(from.home_at, from.site, {address, from.begin}, true);
    }
  }
  from.tables().mixes_writers = 1;
  set_bits(&from.tables().page_at(page_address).filled, whole);
}

// This lane's share of a wgmma.
struct operand_part {
  u32 eight;  // of rows
  bool is_transposed;
  bool exists;

  static CARVE_DEVICE operand_part of(u32 thread, product shape, u64 descriptor) {
    const u32 lane = thread % lanes_per_warp;
    const u32 quarter = thread / lanes_per_warp % 4;
    const u32 of_a = lane - product::lanes_for_b;
    const u32 of_b = 4 * lane + quarter;
    const bool is_known = operand_layout::is_known(descriptor);
    if (lane < product::lanes_for_b)
      return {of_b, shape.transposes_b, is_known && 8 * of_b < shape.columns};
    return {2 * quarter + of_a, shape.transposes_a, is_known && shape.has_shared_a && of_a < 2};
  }
};

CARVE_DEVICE ticket product_ticket(shadow& block, u32 thread, u32 site) {
  return ticket::in_group(site, thread / warpgroup_threads * warpgroup_threads, by_wgmma_group,
                          block.tables.front_of(by_wgmma_group, thread).open);
}

// The rest are of this lane's operand.
CARVE_DEVICE void start_product(shadow& block, product shape, u64 descriptor, u32 site, u32 begin,
                                u32 extent) {
  settle_bounds(block, begin, extent);
  const witness from{&block, &block, site, begin};
  claimant pages(from, product_ticket(block, thread_rank(), site), to_read);
  const operand_part part = operand_part::of(thread_rank(), shape, descriptor);
  if (!part.exists) return;
  operand_layout(descriptor, part.is_transposed)
      .for_each_page(part.eight, [&](u32 address, u64 granules) {
        const u32 first = first_of_page(address, granules);
        const u32 last = last_of_page(address, granules);
        if (first < from.begin || last + granule_bytes > from.begin + extent) {
          from.refuse(sighting::out_of_bounds, first < from.begin ? first : last,
                      {granule_bytes, extent});
          return false;
        }
        if (block.has(has_arena) && (is_busy(block, first, 4, 0) || is_busy(block, last, 4, 0)))
          check_one_buffer(&block, from.site, first, last + granule_bytes - first);
        if (block.has(checks_races)) pages.take(address, granules);
        const u64 filled = from.see(block.tables.page_at(address).filled);
        if ((granules & ~filled) != 0 && block.has(checks_unwritten))
          check_operand_written(from, address, granules & ~filled);
        return true;
      });
}

// The usual case of `count` of them, whose descriptors differ only in their low 16 bits, which are
// in `starts`. Steps along K mostly share their pages, and so make one claim.
CARVE_DEVICE bool start_products_quickly(shadow& block, u32 thread, product shape, u64 descriptor,
                                         u32 site, u32 begin, u32 extent, u64 starts, u32 count) {
  if (count == 0 || !block.has(checks_races)) return false;
  settle_bounds(block, begin, extent);
  const operand_part part = operand_part::of(thread, shape, descriptor);
  if (!part.exists) return true;
  const operand_layout layout(descriptor, part.is_transposed);
  operand_layout::combs rows = layout.combs_of(part.eight);
  const u32 at_once = rows.gap == granule_bytes ? 2 : 1;
  if (at_once == 2)
    rows = {rows.first, 0, rows.reach + granule_bytes, rows.teeth | rows.teeth << 1};
  u32 combs_left = 2 * count;
  u32 next = operand_layout::start_of(starts) + rows.first;
#pragma unroll 1
  while (combs_left != 0) {
    const u32 address = next / page_bytes * page_bytes;
    u64 granules = 0;
#pragma unroll 1
    while (combs_left != 0 && next - address < page_bytes - rows.reach) {
      granules |= rows.teeth << (next - address) / granule_bytes;
      combs_left -= at_once;
      if (combs_left % 2 == 0) starts >>= 16;
      next = operand_layout::start_of(starts) + rows.first + (combs_left % 2 == 0 ? 0 : rows.gap);
    }
    // It adds nothing, but ptxas would hoist what comes of `thread` out of the loop, and spill it.
    thread += combs_left >> 16;
    if (granules == 0) return false;  // a comb lies across two pages
    granules = layout.swizzled(granules);
    const u32 first = first_of_page(address, granules);
    const u32 last = last_of_page(address, granules);
    if (first < begin || last + granule_bytes > begin + extent ||
        (block.has(has_arena) && (is_busy(block, first, 4, 0) || is_busy(block, last, 4, 0))) ||
        !read_copied_page(
            block, thread, address,
            {granules, product_ticket(block, thread, block.tables.first_site + site)})) {
      return false;
    }
  }
  return true;
}

}  // namespace carve::checker
