// What a block does when it starts and ends.
#pragma once

#include "findings.cuh"
#include "tenure.cuh"

#include <cstdio>

namespace carve::checker {

// There is no mailbox to say it through.
CARVE_COLD void say_unbound() {
  if (atomicExch(&carve_module_state.said_unbound, 1) != 0) return;
  printf(
      "carve note: a kernel runs unchecked, because no launch through the CUDA runtime from a file "
      "built by carve-nvcc came first in its context.\n");
}

CARVE_COLD void open_shadow(u32 kernel, u32 flags, u32 end, uint3 reserved) {
  if ((flags & has_note) != 0) report(nullptr, sighting::partly_checked, kernel, 0, {}, {});
  const u32 warps = (block_size() + lanes_per_warp - 1) / lanes_per_warp;
  const u32 begin = shadows().first_address;
  end = larger(end, begin);
  const annex tables = shadow::annex_for(end, warps, flags & possible_flags());
  shadow* block = take_shadow(shadow::bytes(tables, warps), warps);
  if (block == nullptr) {
    report(nullptr, sighting::no_shadow_left, kernel, 0, {}, {});
    return;
  }
  block->begin = begin;
  block->end = end;
  block->kernel_flags = flags;
  block->warps = warps;
  block->tables = tables;
  block->tables.first_site = global_site(0);
  block->kernel = kernel;
  block->has_suspects = 0;
  block->reserved_begin = reserved.x & address_mask;
  block->reserved_end = reserved.y & address_mask;
  block->tile_barriers = reserved.z & address_mask;
  block->inside = block_size();
  block->swept = 0;
  block->last_arrival = 0;
  for (u64& suspect : block->suspects) suspect = 0;
  for (u32& arrivals : block->named_arrivals) arrivals = 0;
  block->guard = 0;
  block->buffer_count = 0;
  block->buffers_lock = 0;
  list_shadow(*block);
}

CARVE_DEVICE void clear_shadow(shadow& block) {
  const u32 thread = thread_rank();
  const u32 threads = block_size();
  const clocks time = block.clocks_of(thread);
  const u32 begin = block.begin;
  const u32 end = block.end;
  const u32 zeroed = clocks::zeroed_bytes(time.warps, block.has(has_handoffs));
  // Stripes leave the reads' marks almost unused, so their zeros should not stay in the cache.
  const u32 idle_bytes =
      annex::has_stripes(block.flags()) ? block.tables.writes - block.tables.reads : 0;
  char* const annex_begin = &block.tables.at<char>(block.tables.reads);
  const u32 annex_bytes = block.tables.zeroed_end - block.tables.reads;
  const auto clear = [&](void* first, u32 bytes, bool is_idle = false) {
#pragma unroll 1
    for (u32 part = thread; part * 16 < bytes; part += threads) {
      uint4* const at = static_cast<uint4*>(first) + part;
      if (is_idle) {
        asm("st.global.cs.v4.u32 [%0], {%1,%1,%1,%1};" ::"l"(at), "r"(0) : "memory");
      } else {
        *at = make_uint4(0, 0, 0, 0);
      }
    }
  };
  clear(annex_begin, idle_bytes, true);
#pragma unroll 1
  for (u32 each = thread; each < time.warps * lanes_per_warp; each += threads)
    time.of(each) = clock_at(1);
  clear(block.cells() + begin / 16 * 4, (shadow::words_for(end) - begin / 16 * 4) * sizeof(u64));
  clear(block.written_words, (end + 127) / 128 * sizeof(u32));
  clear(time.latest, zeroed);
  clear(annex_begin + idle_bytes, annex_bytes - idle_bytes);
}

// Whether the block or cluster at `index` of `grid` is checked. The choice is scattered, so that it
// has no bias towards a row or a column.
CARVE_DEVICE bool is_sampled(uint3 index, uint3 grid) {
  const u32 sample = carve_module_state.sample;
  if (sample <= 1 || (index.x | index.y | index.z) == 0) return true;
  if (index.x + 1 == grid.x && index.y + 1 == grid.y && index.z + 1 == grid.z) return true;
  return __umulhi(((index.z * grid.y + index.y) * grid.x + index.x) * 0x9E3779B1, sample) == 0;
}

// By all threads. Returns the block's handle.
CARVE_DEVICE u64 enter_shadow(u32 flags, u32 site, u32 dynamic_begin, uint3 reserved) {
  const bool was_whole = is_warp_whole();
  if (thread_rank() == 0) {
    open_shadow(global_site(site), flags,
                (dynamic_begin & address_mask) + cuda::ptx::get_sreg_dynamic_smem_size(), reserved);
  }
  rejoin(was_whole);
  __syncthreads();
  const u64 handle = find_shadow();
  if (shadow* block = shadow_at(handle)) clear_shadow(*block);
  __syncthreads();
  return handle;
}

CARVE_DEVICE u32 flags_of(u32 ordinal) {
  if (carve_module_state.shadows != nullptr) return carve_module_state.kernel_flags[ordinal];
  const bool was_whole = is_warp_whole();
  if (thread_rank() == 0) say_unbound();
  rejoin(was_whole);
  return 0;
}

// Counts threads out. True for the last, which then gives the shadow back.
CARVE_DEVICE bool leave_shadow(shadow& block, u32 threads) {
  __threadfence_block();
  if (atomicSub(&block.inside, threads) != threads) return false;
  __threadfence_block();
  if (fresh(block.has_suspects) != 0) charge_suspects(&block, 2);
  return true;
}

}  // namespace carve::checker
