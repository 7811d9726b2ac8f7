// A cluster's blocks find each other's shadows when they start, and keep them until all have ended.
#pragma once

#include "../lifetime.cuh"
#include "peers.cuh"

namespace carve::checker {

// The checker is compiled for sm_75, where cuda::ptx has none of this.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is pasted into a literal
#define CARVE_READ_TRIPLE(into, name)                                                 \
  asm("mov.u32 %0, %%" name ".x; mov.u32 %1, %%" name ".y; mov.u32 %2, %%" name ".z;" \
      : "=r"((into).x), "=r"((into).y), "=r"((into).z))

struct cluster_place {
  uint3 index;  // of the cluster
  uint3 grid;
  uint3 shape;

  static CARVE_DEVICE cluster_place here() {
    cluster_place place{};
    CARVE_READ_TRIPLE(place.index, "clusterid");
    CARVE_READ_TRIPLE(place.grid, "nclusterid");
    CARVE_READ_TRIPLE(place.shape, "cluster_nctaid");
    return place;
  }

  [[nodiscard]] CARVE_DEVICE uint3 block_of(u32 rank) const {
    return {index.x * shape.x + rank % shape.x, index.y * shape.y + rank / shape.x % shape.y,
            index.z * shape.z + rank / shape.x / shape.y};
  }
};

#undef CARVE_READ_TRIPLE

CARVE_DEVICE void meet_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// False if some block has no shadow.
CARVE_COLD bool find_peers(shadow* block) {
  const cluster_place place = cluster_place::here();
  cluster_state& cluster = block->tables.peers();
  cluster.size = place.shape.x * place.shape.y * place.shape.z;
  block->tables.cluster_shape = place.shape.x | place.shape.y << 8 | place.shape.z << 16;
#pragma unroll 1
  for (u32 rank = 0; rank < cluster.size; ++rank) {
    cluster.peers[rank] = shadow_at(find_shadow_of(place.block_of(rank)));
    if (cluster.peers[rank] == nullptr) return false;
    if (cluster.peers[rank] == block) block->tables.rank = rank;
  }
  return true;
}

// By all threads of the cluster, with their block's handle. Either all are checked or none.
CARVE_DEVICE u64 join_cluster(u64 handle) {
  const bool was_whole = is_warp_whole();
  shadow* block = shadow_at(handle);
  meet_cluster();
  const bool lacks_peer = thread_rank() == 0 && block != nullptr && !find_peers(block);
  rejoin(was_whole);
  const bool gives_up = __syncthreads_or(lacks_peer ? 1 : 0) != 0;
  meet_cluster();
  if (!gives_up) return handle;
  if (thread_rank() == 0) give_back(*block);
  rejoin(was_whole);
  __syncthreads();
  return shadow_absent;
}

// By a block's last thread.
CARVE_DEVICE void leave_cluster(shadow& block) {
  if (block.has(checks_races)) check_visits_are_over(block);
  const cluster_state& cluster = block.tables.peers();
  const u32 size = cluster.size;
  u32& departures = peer_of(block, 0).tables.peers().departures;
  __threadfence();
  if (atomicAdd(&departures, 1) + 1 != size) return;
#pragma unroll 1
  for (u32 step = 1; step <= size; ++step)
    give_back(*cluster.peers[(block.tables.rank + step) % size]);
}

}  // namespace carve::checker
