// Order between the blocks of a cluster.
//
// It is kept for a block, not for each thread. A handoff or an arrival carries what its thread
// knows of its own block, and all that this block has heard of others. What a cluster barrier tells
// of a block is in that block's own channel.
#pragma once

#include "witness.cuh"

namespace carve::checker {

// Calls `visit(index)` for each horizon of a row. A whole warp with one `place` shares them out.
template <class Visit>
CARVE_DEVICE void for_each_in_row(shadow& block, const void* place, Visit visit) {
  const bool as_one = is_unanimous(reinterpret_cast<u64>(place));
  const u32 count = block.tables.peers().size * block.warps;
#pragma unroll 1
  for (u32 index = as_one ? thread_rank() % lanes_per_warp : 0; index < count;
       index += as_one ? lanes_per_warp : 1)
    visit(index);
  __threadfence();
  if (as_one) __syncwarp();
}

// All that this thread knows, and its own ticks below `until`, to the mbarrier in `slot` of `to`.
CARVE_COLD void hand_abroad(shadow* block_at, u32 until, shadow* to, u32 slot) {
  use_standard_calls(hand_abroad);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
  const shared_horizon* heard = block.tables.peers().heard();
  shared_horizon* inbox = in_global(to).tables.peers().inbox(slot, block.warps);
  block.clocks_of(thread_rank()).publish(inbox + block.tables.rank * block.warps, until);
  for_each_in_row(block, inbox, [&](u32 index) { inbox[index].take_on(heard[index]); });
}

CARVE_COLD void hear_from_abroad(shadow* block_at, shadow* at, u32 slot) {
  use_standard_calls(hear_from_abroad);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
  cluster_state& cluster = block.tables.peers();
  const shared_horizon* inbox = in_global(at).tables.peers().inbox(slot, block.warps);
  __threadfence();
  for_each_in_row(block, inbox, [&](u32 index) {
    const u32 rank = index / block.warps;
    if (rank == block.tables.rank) return;
    raise_to(&cluster.heard_until[rank], cluster.heard()[index].take_on(inbox[index]));
    if (index % block.warps == 0)
      raise_to(&cluster.barriers, fresh(peer_of(block, rank).tables.peers().barriers));
  });
  atomicExch(&cluster.has_news, 1);
  // What has come back by a peer, which may have passed a barrier that this thread has not.
  const clocks time = block.clocks_of(thread_rank());
  time.acquire(inbox + block.tables.rank * block.warps);
  if (const u32 passed = fresh(cluster.barriers)) time.acquire(cluster_channels + (passed - 1) % 2);
}

// Any block may read a flag, so all flags have one inbox, in the first.
CARVE_DEVICE void hand_by_flag(shadow& block, u32 until) {
  if (is_far(block)) hand_abroad(&block, until, &peer_of(block, 0), untracked);
}

CARVE_DEVICE void hear_by_flag(shadow& block) {
  if (is_far(block)) hear_from_abroad(&block, &peer_of(block, 0), untracked);
}

// A peer's thread may have arrived early, and told this block of more since. One warp or thread
// passes that on for all, as the barrier waits for it too. One that `leaves` may be a barrier
// ahead.
CARVE_COLD void bring_news_to_barrier(shadow* block_at, u32 parity, bool leaves) {
  use_standard_calls(bring_news_to_barrier);
  if (!is_possible(has_peers)) return;
  shadow& block = in_global(block_at);
  const shared_horizon* heard = block.tables.peers().heard();
  bool is_chosen = leaves || atomicExch(&block.tables.peers().has_news, 0) != 0;
  if (is_unanimous(parity)) is_chosen = lanes_where(is_chosen) != 0;
  if (!is_chosen) return;
  __threadfence();
  for_each_in_row(block, heard + parity, [&](u32 index) {
    shadow& peer = peer_of(block, index / block.warps);
    shared_horizon* arrived = peer.clocks_of(0).channel(cluster_channels + parity);
    raise_to(&peer.tables.peers().arrived_from[parity],
             arrived[index % block.warps].take_on(heard[index]));
  });
}

CARVE_DEVICE void arrive_at_cluster_barrier(shadow& block, bool leaves) {
  const clocks time = block.clocks_of(thread_rank());
  cluster_state& cluster = block.tables.peers();
  thread_state& state = block.tables.state_of(time.thread);
  const u32 parity = state.arrivals % 2;
  // The channel credits each lane with the highest tick of any.
  if (is_warp_whole()) time.own().tick = highest_of_warp(time.own().tick);
  time.publish(cluster_channels + parity, time.advance());
  raise_to(&cluster.arrived_from[parity], start_of_interval(time.now()));
  if (leaves) {
    state.has_left = 1;
  } else {
    ++state.arrivals;
  }
  if (fresh(cluster.has_news) != 0) bring_news_to_barrier(&block, parity, leaves);
  __threadfence();
}

CARVE_DEVICE void pass_cluster_barrier(shadow& block) {
  const clocks time = block.clocks_of(thread_rank());
  const u32 arrivals = block.tables.state_of(time.thread).arrivals;
  atomicMax(&block.tables.peers().barriers, arrivals);
  __threadfence();
  time.acquire(cluster_channels + (arrivals - 1) % 2);
  // Lanes that arrived apart catch up with what the channel credits them with.
  const horizon near = time.horizon_of(time.own(), time.warp());
  time.own().tick = larger(time.own().tick, larger(near.all, near.some));
}

// The peer with `rank`, or null if it is not sure to be running. Unless its own wait will show that
// the access is over, it is told, and judges that when it ends. `flag` is from `flag_at`, or 0.
CARVE_COLD shadow* reach_peer(shadow* block, u32 rank, u32 site, bool is_awaited, u32 flag) {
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
         {clock.interval, clock.tick, 15, read, site, thread_rank(), block->tables.rank, flag});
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

CARVE_DEVICE shadow* reach(shadow& block, u32 rank, u32 site, bool is_awaited, u32 flag = 0) {
  return !is_far(block) || rank == block.tables.rank
             ? &block
             : reach_peer(&block, rank, site, is_awaited, flag);
}

// Names the word of an atomic access.
CARVE_DEVICE u32 flag_at(u32 address) { return (address & address_mask) / 4 + 1; }

// A block that reads what a peer's atomic wrote may be waiting for just that, however relaxed it
// is.
CARVE_DEVICE void excuse_visits_to(shadow& block, u32 flag) {
  cluster_state& cluster = block.tables.peers();
  __threadfence();
#pragma unroll 1
  for (u32 rank = 0; rank < cluster.size; ++rank) {
    if (peek(cluster.last_visits[rank], true).value == flag) wipe(cluster.last_visits[rank]);
  }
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
