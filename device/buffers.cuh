// The buffers of a block's arena. Bytes of the arena that are in none are guard bands, if they are
// near one, and otherwise carve's own.
#pragma once

#include "context.cuh"

namespace carve::checker {

using detail::recorded_view;

// A bit for each byte of `word` that lies in [begin, end).
CARVE_DEVICE u32 bytes_within(u32 word, int begin, int end) {
  const int first = static_cast<int>(word * 4);
  return (15U << min(max(begin - first, 0), 4) & 15U >> min(max(first + 4 - end, 0), 4)) & 15;
}

// In the low four bits, the bytes of `word` that are in a buffer; in the next, those in a band.
CARVE_COLD u32 classify_edge(shadow* block, u32 word) {
  const int guard = static_cast<int>(block->guard);
  u32 inside = 0;
  u32 near = 0;
#pragma unroll 1
  for (u32 index = 0; index < block->buffer_count; ++index) {
    const int begin = static_cast<int>(block->buffers[index].address);
    const int end = begin + static_cast<int>(block->buffers[index].bytes);
    inside |= bytes_within(word, begin, end);
    near |= bytes_within(word, begin - guard, end + guard);
  }
  return inside | (near & ~inside) << 4;
}

// The buffer that holds `address`, or whose band does; null if there is none.
CARVE_DEVICE const recorded_view* nearest_buffer(const shadow& block, u32 address) {
  const recorded_view* nearest = nullptr;
  u32 least = 2 * block.guard + 1;
#pragma unroll 1
  for (u32 index = 0; index < block.buffer_count; ++index) {
    const recorded_view& view = block.buffers[index];
    const u32 end = view.address + view.bytes;
    // At a tie, an overrun is likelier than an underrun.
    const u32 distance = address < view.address ? 2 * (view.address - address)
                         : address >= end       ? 2 * (address - end) + 1
                                                : 0;
    if (distance >= least) continue;
    least = distance;
    nearest = &view;
  }
  return nearest;
}

// Once threads have returned, each warp makes the same changes.
template <class Change>
CARVE_DEVICE void change_buffers(shadow& block, Change change) {
  while (fetch_or_acquire(&block.buffers_lock, 1) != 0) {
  }
  change();
  store_release(&block.buffers_lock, 0);
}

CARVE_DEVICE void forget_buffers(shadow& block, u32 address, u32 bytes, u32 rank, u32 team) {
#pragma unroll 1
  for (u32 word = address / 4 + rank; word * 4 < address + bytes; word += team) {
    block.cells()[word] |= cell::edge;
  }
  if (rank != 0) return;
  change_buffers(block, [&] {
    u32 kept = 0;
#pragma unroll 1
    for (u32 index = 0; index < block.buffer_count; ++index) {
      const recorded_view view = block.buffers[index];
      if (view.address - address >= bytes) block.buffers[kept++] = view;
    }
    block.buffer_count = kept;
    block.guard = 0;
    block.kernel_flags |= has_arena;
  });
}

// What earlier copies wrote there counts no more. Those in flight keep their tickets.
CARVE_DEVICE void forget_copies(shadow& block, u32 begin, u32 end, u32 rank, u32 team) {
  annex& tables = block.tables;
#pragma unroll 1
  for (u32 address = begin + rank * granule_bytes; address < end; address += team * granule_bytes) {
    if (block.has(has_bulk)) {
      atomicAnd(reinterpret_cast<unsigned long long*>(&tables.page_at(address).filled),
                ~(u64{1} << address % page_bytes / granule_bytes));
    }
#pragma unroll 1
    for (u32 slot = 0; block.has(has_small_copies) && slot < tables.slots; ++slot) {
      ticket& by = tables.ticket_at(address, slot);
      const queue_front& front = tables.front_of(by_copy_group, by.thread());
      if (by.kind() != by_copy_group || by.group(front.open) < front.done) by = {};
    }
  }
}

CARVE_DEVICE void add_buffer(shadow& block, const recorded_view& view, u32 guard, u32 rank,
                             u32 team) {
  const u32 end = view.address + view.bytes;
#pragma unroll 1
  for (u32 word = view.address / 4 + rank; word * 4 < end; word += team) {
    const u32 bytes = bytes_within(word, static_cast<int>(view.address), static_cast<int>(end));
    if (bytes == 15) {
      block.cells()[word] = 0;
    } else {
      atomicAnd(reinterpret_cast<unsigned long long*>(block.cells() + word),
                ~cell{0}.with_written(bytes).bits);
    }
  }
  if (block.has(has_marks)) forget_copies(block, view.address, end, rank, team);
  if (rank != 0) return;
  change_buffers(block, [&] {
    block.guard = block.buffer_count < shadow::most_buffers ? guard : 0;
#pragma unroll 1
    for (u32 index = 0; index < block.buffer_count; ++index) {
      const recorded_view& listed = block.buffers[index];
      if (listed.address == view.address && listed.bytes == view.bytes) return;
    }
    if (block.buffer_count < shadow::most_buffers) block.buffers[block.buffer_count++] = view;
  });
}

}  // namespace carve::checker
