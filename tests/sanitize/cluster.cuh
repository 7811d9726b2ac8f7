// What kernels that run in clusters have in common.
#pragma once

#include "cases.cuh"
#include "ptx.cuh"

#include <cooperative_groups.h>

namespace corpus {

using cluster = cooperative_groups::cluster_group;

__device__ __forceinline__ int rank() { return static_cast<int>(cluster::block_rank()); }

__device__ __forceinline__ unsigned address_in(int block, const void* own) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(own)), "r"(block));
  return address;
}

#define ARRIVE_IN(block, barrier)                                                    \
  asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"( \
                   address_in(block, barrier))                                       \
               : "memory")

}  // namespace corpus
