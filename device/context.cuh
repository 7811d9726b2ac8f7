// Where the calling thread stands, and the module that the checker was put into.
#pragma once

#include "shadow.hpp"

#include <carve/detail/thread.cuh>

// The rewriter gives it the name of the translation unit's own.
extern "C" __device__ carve::checker::module_state carve_module_state;

#define CARVE_COLD inline __device__ __noinline__

namespace carve::checker {

using detail::active_lanes;
using detail::block_size;
using detail::is_warp_whole;
using detail::rejoin;
using detail::thread_rank;

// Above these bits, a shared address has the block's rank in its cluster.
constexpr u32 address_mask = 0xFFFFFF;

CARVE_DEVICE pool& shadows() {
  pool* all = carve_module_state.shadows;
  __builtin_assume(__isGlobal(all));
  return *all;
}

CARVE_DEVICE u32 global_site(u32 site) { return carve_module_state.first_site + site; }

CARVE_DEVICE bool leads(u32 lanes) { return detail::lane() == lowest_bit(lanes); }

// Those of a warp's lanes that the block has.
CARVE_DEVICE u32 lanes_in(u32 warp) {
  return all_lanes >> (lanes_per_warp - detail::smaller(block_size() - warp * lanes_per_warp, 32U));
}

// By all 32 lanes.
CARVE_DEVICE u32 highest_of_warp(u32 value) {
  if (is_unanimous(value)) return value;
#pragma unroll
  for (int distance = 1; distance < int{lanes_per_warp}; distance *= 2)
    value = larger(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
}

// So that the compiler uses global instructions, not generic ones.
CARVE_DEVICE shadow& in_global(shadow* block) {
  __builtin_assume(__isGlobal(block));
  return *block;
}

// A bit for each byte in which they agree.
CARVE_DEVICE u32 equal_bytes(u32 one, u32 other) {
  return (__vseteq4(one, other) * 0x01020408) >> 24;
}

CARVE_DEVICE u32 load_shared(u32 address) {
  u32 held = 0;
  asm volatile("ld.volatile.shared.b32 %0, [%1];" : "=r"(held) : "r"(address) : "memory");
  return held;
}

template <class T>
CARVE_DEVICE T fresh(const T& value) {
  return *const_cast<const volatile T*>(&value);
}

// Call it in `function`, as a mark for the rewriter. The function then saves the registers that it
// uses, and its callers no longer spill theirs in case they call it.
template <class Function>
CARVE_DEVICE void use_standard_calls(Function& function) {
  if (possible_flags() == 0) carve_module_state.catalog = reinterpret_cast<const char*>(&function);
}

// Never 0.
CARVE_DEVICE u64 mixed(u64 one, u64 other) {
  u64 hash = one * 0x9E3779B97F4A7C15 + other;
  hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
  return (hash ^ hash >> 32) | u64{1} << 63;
}

}  // namespace carve::checker
