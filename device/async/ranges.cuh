// Takes the range of a bulk copy page by page, each in the quickest way that it allows.
#pragma once

#include "pages.cuh"
#include "writers.cuh"

namespace carve::checker {

CARVE_COLD void claim_source_page(witness from, u32 address, claim wanted) {
  use_standard_calls(claim_source_page);
  claimant(from, wanted.by, to_read).take(address, wanted.granules);
}

// Returns whether it came upon a plain write.
CARVE_DEVICE bool claim_source(const witness& from, u32 begin, u32 end, ticket by) {
  source_reader pages(from.home(), by);
#pragma unroll 1
  for (u32 address = begin / page_bytes * page_bytes; address < end; address += page_bytes) {
    if (address >= begin)
      address += page_bytes *
                 pages.take_whole(&from.tables().page_at(address), (end - address) / page_bytes);
    if (address == end) break;
    const u64 granules = granules_within(address, begin, end);
    if (!pages.take_part(from.tables().page_at(address), granules))
      claim_source_page(from, address, {granules, by});
  }
  return pages.has_met_write();
}

CARVE_COLD void claim_destination_page(witness from, u32 address, claim wanted, bool reduces) {
  use_standard_calls(claim_destination_page);
  claimant(from, wanted.by, reduces ? to_reduce : to_write).take(address, wanted.granules);
}

CARVE_DEVICE void claim_destination(const witness& from, u32 begin, u32 end, ticket by,
                                    bool reduces) {
  destination_writer pages(from.home(), by);
  // A hurried page gets its ticket only after it is looked at, which one page alone cannot afford.
  const bool may_hurry =
      !reduces && end - begin > page_bytes && !from.home().has(has_peers | checks_read_fences);
#pragma unroll 1
  for (u32 address = begin / page_bytes * page_bytes; address < end; address += page_bytes) {
    page& first = from.home().tables.page_at(address);
    const u32 whole_pages = address >= begin ? (end - address) / page_bytes : 0;
    bool is_done = false;
    if (may_hurry && whole_pages != 0) {
      const u32 taken = pages.take_whole(&first, whole_pages);
      is_done = taken == whole_pages;
      address += (taken - u32{is_done}) * page_bytes;
    } else if (may_hurry) {
      is_done = pages.take_edge(first, granules_within(address, begin, end));
    }
    if (!is_done)
      claim_destination_page(from, address, {granules_within(address, begin, end), by}, reduces);
  }
}

// For a load that cannot be followed further.
CARVE_COLD void fill_range(shadow* block, u32 begin, u32 end) {
  block->tables.mixes_writers = 1;
#pragma unroll 1
  for (u32 address = begin / page_bytes * page_bytes; address < end; address += page_bytes)
    set_bits(&block->tables.page_at(address).filled, granules_within(address, begin, end));
}

// Whether anything has written any of the granule's bytes; or, with `wholly`, all of them.
CARVE_COLD bool is_written(shadow* block, u32 address, bool wholly) {
  const u32 bytes = for_each_load(*block, block->flags(), address, 0, [](ticket) {}) |
                    written_among(block->cells(), address, granule_bytes);
  return wholly ? bytes == 0xFFFF : bytes != 0;
}

}  // namespace carve::checker
