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
  set_bits(&from.tables().page_at(page_address).summary.filled, whole);
}

constexpr u32 lanes_for_b = 8;

// The rest are of this lane's operand.
CARVE_DEVICE void start_product(shadow& block, product shape, u64 descriptor, u32 site, u32 begin,
                                u32 extent) {
  const u32 thread = thread_rank();
  const u32 lane = thread % lanes_per_warp;
  const u32 quarter = thread / lanes_per_warp % 4;
  const bool takes_a = lane >= lanes_for_b;
  const u32 eight = takes_a ? 2 * quarter + lane - lanes_for_b : 4 * lane + quarter;
  const bool takes_part =
      takes_a ? shape.has_shared_a && lane < lanes_for_b + 2 : 8 * eight < shape.columns;
  if (!takes_part || !operand_layout::is_known(descriptor)) return;
  const operand_layout layout(descriptor, takes_a ? shape.transposes_a : shape.transposes_b);

  settle_bounds(block, begin, extent);
  const witness from{&block, &block, site, begin};
  claimant pages(
      from,
      ticket::in_group(site, thread / warpgroup_threads * warpgroup_threads, by_wgmma_group,
                       block.tables.front_of(by_wgmma_group, thread).open),
      to_read);
#pragma unroll 1
  for (u32 left = 0xFFFF; left != 0;) {
    const u32 page_address =
        layout.address_of(16 * eight + lowest_bit(left)) / page_bytes * page_bytes;
    u64 granules = 0;
#pragma unroll
    for (u32 index = 0; index < 16; ++index) {
      const u32 offset = layout.address_of(16 * eight + index) - page_address;
      if (offset >= page_bytes) continue;
      granules |= u64{1} << offset / granule_bytes;
      left &= ~(1U << index);
    }
    const u32 first = first_of_page(page_address, granules);
    const u32 last =
        page_address + (63 - __clzll(static_cast<long long>(granules))) * granule_bytes;
    if (first < begin || last + granule_bytes > begin + extent)
      return from.refuse(sighting::out_of_bounds, first < begin ? first : last,
                         {granule_bytes, extent});
    if (block.has(has_arena) && (is_busy(block, first, 4, 0) || is_busy(block, last, 4, 0)))
      check_one_buffer(&block, site, first, last + granule_bytes - first);
    const u64 filled = block.has(checks_races)
                           ? pages.take(page_address, granules)
                           : from.see(block.tables.page_at(page_address).summary).filled;
    if ((granules & ~filled) != 0 && block.has(checks_unwritten))
      check_operand_written(from, page_address, granules & ~filled);
  }
}

}  // namespace carve::checker
