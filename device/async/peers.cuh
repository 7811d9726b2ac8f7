// Order between the blocks of a cluster.
//
// It is kept for a block, not for each thread. One that passes a cluster barrier learns all that
// came before each arrival, and one that takes a handoff learns all that any peer has handed to
// anyone. That is how knowledge passes through a third block. A pair has none, so there each
// mbarrier has a channel of its own.
#pragma once

#include "witness.cuh"

namespace carve::checker {

CARVE_DEVICE u32 narrowest_channel(shadow& block, u32 wanted) {
  return block.tables.peers().size == 2 ? wanted : abroad_channel;
}

// All that this thread knows, and its own ticks below `until`.
CARVE_COLD void hand_abroad(shadow* block_at, u32 until, u32 channel) {
  use_standard_calls(hand_abroad);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
#pragma unroll 1
  for (channel = narrowest_channel(block, channel);; channel = abroad_channel) {
    block.clocks_of(thread_rank()).publish(channel, until);
    if (channel == abroad_channel) break;
  }
  __threadfence();
}

CARVE_COLD void hear_from_abroad(shadow* block_at, u32 channel) {
  use_standard_calls(hear_from_abroad);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
  cluster_state& cluster = block.tables.peers();
  __threadfence();
#pragma unroll 1
  for (u32 rank = 0; rank < cluster.size; ++rank) {
    if (rank == block.tables.rank) continue;
    shadow& peer = peer_of(block, rank);
    const shared_horizon* handed = peer.clocks_of(0).channel(narrowest_channel(block, channel));
    u64 latest = 0;
#pragma unroll 2
    for (u32 warp = 0; warp < block.warps; ++warp) {
      const shared_horizon seen{peek(handed[warp].all, true), peek(handed[warp].some, true),
                                peek(handed[warp].lanes, true)};
      shared_horizon& heard = cluster.heard[rank][warp];
      raise_to(&heard.all, seen.all);
      raise_to(&heard.some, seen.some);
      set_bits(&heard.lanes, seen.lanes & all_lanes);
      latest = larger(latest, larger(seen.all, larger(seen.some, seen.lanes)));
    }
    raise_to(&cluster.heard_until[rank], latest >> 32 << 32);
    atomicMax(&cluster.barriers, fresh(peer.tables.peers().barriers));
  }
  block.clocks_of(thread_rank()).acquire(abroad_channel);  // it may have come back by a peer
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
