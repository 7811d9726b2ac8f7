// What the functions that rewritten code calls have in common.
//
// A `handle` is the result of carve_enter in a kernel, and of carve_find in a function. Lanes that
// come together leave together.
#pragma once

#include "tenure.cuh"

#define CARVE_HOOK extern "C" __device__ __noinline__

namespace carve::checker {

// `how` is a site with its manner.
CARVE_DEVICE u32 site_in(u32 how) { return global_site(how & site_mask); }

// `lanes` are from active_lanes(). If some were left behind in a hook, they and the rest could end
// up waiting for each other at two points of reconvergence.
CARVE_DEVICE void regroup(u32 lanes) {
  if (lanes == all_lanes) {
    __syncwarp();
  } else if ((lanes & (lanes - 1)) != 0) {
    __syncwarp(lanes);
  }
}

// Calls `body(block, lanes)` if the block has a shadow, and its kernel has all of `flags`.
template <class Body>
CARVE_DEVICE void with_shadow(u64 handle, u32 flags, Body body) {
  const u32 lanes = active_lanes();
  if (handle != shadow_absent) {
    shadow& block = *as_shadow(handle);
    if ((block.flags() & flags) == flags) body(block, lanes);
  }
  regroup(lanes);
}

// For a hook that does only the usual case, and so needs no call and no stack. Returns 0 unless
// `shortcut(block)` says that it is done, and the rewritten code then calls the full hook. Only a
// block that has a shadow comes here.
template <class Shortcut>
CARVE_DEVICE u32 quickly(u64 handle, u32 flags, Shortcut shortcut) {
  const u32 lanes = active_lanes();
  shadow& block = *as_shadow(handle);
  const bool is_done = (block.flags() & flags) != flags || shortcut(block);
  regroup(lanes);
  return is_done ? 1 : 0;
}

template <class Body>
CARVE_DEVICE void with_channels(u64 handle, Body body) {
  with_shadow(handle, checks_races | has_handoffs,
              [&](shadow& block, u32) { body(block, block.clocks_of(thread_rank())); });
}

}  // namespace carve::checker
