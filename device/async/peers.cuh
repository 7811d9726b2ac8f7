// Order between the blocks of a cluster.
//
// It is kept for a block, not for each thread. One that passes a cluster barrier learns all that
// came before each arrival. A handoff carries what its thread knows of its own block, and all that
// this block has heard of others.
#pragma once

#include "witness.cuh"

namespace carve::checker {

// All that this thread knows, and its own ticks below `until`, to the mbarrier in `slot` of `to`.
CARVE_COLD void hand_abroad(shadow* block_at, u32 until, shadow* to, u32 slot) {
  use_standard_calls(hand_abroad);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
  cluster_state& cluster = block.tables.peers();
  const u32 warps = block.warps;
  shared_horizon* inbox = in_global(to).tables.peers().inbox(slot, warps);
  block.clocks_of(thread_rank()).publish(inbox + block.tables.rank * warps, until);
#pragma unroll 2
  for (u32 warp = 0; warp < cluster.size * warps; ++warp)
    inbox[warp].take_on(cluster.heard()[warp]);
  __threadfence();
}

CARVE_COLD void hear_from_abroad(shadow* block_at, shadow* at, u32 slot) {
  use_standard_calls(hear_from_abroad);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
  cluster_state& cluster = block.tables.peers();
  const u32 warps = block.warps;
  const shared_horizon* inbox = in_global(at).tables.peers().inbox(slot, warps);
  __threadfence();
#pragma unroll 1
  for (u32 rank = 0; rank < cluster.size; ++rank) {
    if (rank == block.tables.rank) continue;
    u64 latest = 0;
#pragma unroll 2
    for (u32 warp = rank * warps; warp < (rank + 1) * warps; ++warp)
      latest = larger(latest, cluster.heard()[warp].take_on(inbox[warp]));
    raise_to(&cluster.heard_until[rank], latest);
    atomicMax(&cluster.barriers, fresh(peer_of(block, rank).tables.peers().barriers));
  }
  // What has come back by a peer.
  block.clocks_of(thread_rank()).acquire(inbox + block.tables.rank * warps);
}

// Any block may read a flag, so all flags have one inbox, in the first.
CARVE_DEVICE void hand_by_flag(shadow& block, u32 until) {
  if (is_far(block)) hand_abroad(&block, until, &peer_of(block, 0), untracked);
}

CARVE_DEVICE void hear_by_flag(shadow& block) {
  if (is_far(block)) hear_from_abroad(&block, &peer_of(block, 0), untracked);
}

CARVE_DEVICE void arrive_at_cluster_barrier(shadow& block, bool leaves) {
  const clocks time = block.clocks_of(thread_rank());
  thread_state& state = block.tables.state_of(time.thread);
  const u32 parity = state.arrivals % 2;
  time.publish(cluster_channels + parity, time.advance());
  if (leaves) {
    state.has_left = 1;
  } else {
    state.arrived[parity] = time.now();
    ++state.arrivals;
  }
  __threadfence();
}

CARVE_DEVICE void pass_cluster_barrier(shadow& block) {
  const clocks time = block.clocks_of(thread_rank());
  const u32 arrivals = block.tables.state_of(time.thread).arrivals;
  atomicMax(&block.tables.peers().barriers, arrivals);
  __threadfence();
  time.acquire(cluster_channels + (arrivals - 1) % 2);
}

// The peer with `rank`, or null if it is not sure to be running. Unless its own wait will show that
// the access is over, it is told, and judges that when it ends.
CARVE_COLD shadow* reach_peer(shadow* block, u32 rank, u32 site, bool is_awaited) {
  use_standard_calls(reach_peer);
  if (!is_possible(has_peers)) return nullptr;
  const cluster_state& cluster = block->tables.peers();
  const uint2 where{(rank + 1) << 24, 0};
  if (rank >= cluster.size) {
    report_fatal(block, sighting::no_such_peer, site, where, {cluster.size, 0});
    return nullptr;
  }
  shadow& peer = peer_of(*block, rank);
  if (!block->has(checks_races)) return &peer;
  if (fresh(cluster.barriers) == 0 && peek(cluster.heard_until[rank], true) == 0)
    report_fatal(block, sighting::peer_not_started, site, where, {});
  if (!is_awaited) {
    const thread_clock& clock = block->clocks_of(thread_rank()).own();
    poke(peer.tables.peers().last_visits[block->tables.rank],
         {clock.interval, clock.tick, 15, read, site, thread_rank(), block->tables.rank, 0});
    __threadfence();
  }
  if (fresh(peer.tables.peers().has_left) != 0)
    report_fatal(block, sighting::peer_may_exit, site, where, {});
  return &peer;
}

// A cluster's address has its block's rank above the offset.
CARVE_DEVICE u32 rank_in(const shadow& block, u32 address, u32 how) {
  return (how & may_be_far) != 0 && block.has(has_peers) ? address >> 24 : block.tables.rank;
}

CARVE_DEVICE shadow* reach(shadow& block, u32 rank, u32 site, bool is_awaited) {
  return !is_far(block) || rank == block.tables.rank ? &block
                                                     : reach_peer(&block, rank, site, is_awaited);
}

// By the block's last thread.
CARVE_DEVICE void check_visits_are_over(shadow& block) {
  cluster_state& cluster = block.tables.peers();
  cluster.has_left = 1;
  __threadfence();
#pragma unroll 1
  for (u32 rank = 0; rank < cluster.size; ++rank) {
    const visitor last = peek(cluster.last_visits[rank], true);
    if (last.bytes == 0 || knows_abroad(&block, cluster.peers[rank], last.thread, last.moment()))
      continue;
    report(&block, sighting::peer_may_exit, last.site, sighting::party(last.thread, rank),
           {(block.tables.rank + 1) << 24, 0}, {});
  }
  const ticket sent = peek(cluster.last_send, true);
  if (!sent.is_none() && !knows_end(&block, &block, sent, true))
    report(&block, sighting::never_awaited, sent.site(), sent.thread(), {}, {1, 0});
}

}  // namespace carve::checker
