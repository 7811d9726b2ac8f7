// What the calling thread knows to be over, in its own block or in a peer.
#pragma once

#include "../findings.cuh"

namespace carve::checker {

CARVE_DEVICE bool is_far(const shadow& block) { return block.has(has_peers); }

CARVE_DEVICE shadow& peer_of(shadow& block, u32 rank) {
  return block.has(has_peers) ? in_global(block.tables.peers().peers[rank]) : block;
}

// Through a cluster barrier, or through a handoff that any thread of `home` has taken.
CARVE_COLD bool knows_abroad(shadow* home, shadow* there, u32 thread, u64 moment) {
  cluster_state& cluster = home->tables.peers();
  const shared_horizon& heard =
      cluster.heard()[there->tables.rank * home->warps + thread / lanes_per_warp];
  if (static_cast<u32>(moment) == last_tick ||
      moment < peek(cluster.heard_until[there->tables.rank], true) ||
      heard.covers(thread % lanes_per_warp, moment)) {
    return true;
  }
  const u32 barriers = fresh(cluster.barriers);
  if (barriers == 0) return false;
  const u32 parity = (barriers - 1) % 2;
  const shared_horizon* arrived = there->clocks_of(0).channel(cluster_channels + parity);
  const thread_state& state = there->tables.state_of(thread);
  return moment < peek(there->tables.peers().arrived_from[parity], true) ||
         arrived[thread / lanes_per_warp].covers(thread % lanes_per_warp, moment) ||
         (fresh(state.has_left) != 0 && fresh(state.arrivals) < barriers);
}

CARVE_DEVICE bool knows_moment(shadow& home, shadow& there, u32 thread, u64 moment) {
  return !is_far(home) || &home == &there
             ? home.clocks_of(thread_rank()).knows_moment(thread, moment)
             : knows_abroad(&home, &there, thread, moment);
}

// Whether it knows of any thread's wait for that phase.
CARVE_COLD bool knows_phase(shadow* home, shadow* there, u32 slot, u32 phase) {
  use_standard_calls(knows_phase);
  mbarrier& barrier = in_global(there).tables.mbarrier_at(slot);
  const phase_state phases = peek(barrier.phases, is_far(*home));
  if (phase < phases.first) return true;
  if (phase >= phases.observed) return false;
#pragma unroll 1
  for (u32 index = 0; index < 2 * there->warps; ++index) {
    const u32 warp = index / 2;
    const observation sight =
        peek(barrier.sights_of(phase + index, there->warps)[warp], is_far(*home));
    if (sight.has_outlived(phase)) return true;
#pragma unroll 1
    for (auto lanes = sight.ended() > phase ? static_cast<u32>(sight.lanes) : 0; lanes != 0;
         lanes &= lanes - 1) {
      const u32 thread = warp * lanes_per_warp + lowest_bit(lanes);
      if (knows_moment(in_global(home), in_global(there), thread, sight.moment())) return true;
    }
  }
  return false;
}

// `is_source` for a claim on what a copy reads, whose barrier may be a peer's.
CARVE_COLD bool knows_end(shadow* home_at, shadow* there_at, ticket by, bool is_source) {
  use_standard_calls(knows_end);
  shadow& home = in_global(home_at);
  shadow& there = in_global(there_at);
  if (by.kind() == by_phase) {
    shadow& holder = is_source ? peer_of(there, by.rank()) : there;
    const u32 current = peek(holder.tables.mbarrier_at(by.barrier()).phases, is_far(home)).current;
    return knows_phase(&home, &holder, by.barrier(), by.phase(current));
  }
  // Any warp's wait counts for its warpgroup.
  const u32 end = by.thread() + (by.kind() == by_wgmma_group ? warpgroup_threads : 1);
#pragma unroll 1
  for (u32 owner = by.thread(); owner < end; owner += lanes_per_warp) {
    const queue groups = there.queue_of(by.kind(), owner);
    const queue_front front = peek(groups.front, is_far(home));
    const u32 group = by.group(front.open);
    if (&home == &there &&
        front.is_surely_done(group, home.clocks_of(thread_rank()).own().interval, false))
      return true;
    const auto knows = [&](const completion& entry) {
      return entry.barrier == completion::own_wait
                 ? knows_moment(home, there, owner, entry.when)
                 : entry.barrier == untracked ||
                       knows_phase(&home, &there, entry.barrier, static_cast<u32>(entry.when));
    };
    if (groups.is_done(group, is_far(home), knows)) return true;
  }
  return false;
}

// The usual answers of knows_end in the thread's own block, in one load. False if it must be asked.
CARVE_DEVICE bool is_phase_surely_over(shadow& block, ticket by, u32 thread, u32 for_lanes) {
  mbarrier& barrier = block.tables.mbarrier_at(by.barrier());
  const observation sight =
      peek(barrier.sights_of(by.phase(0), block.warps)[thread / lanes_per_warp], false);
  return sight.shows(by.phase(sight.ended()), for_lanes);
}

CARVE_DEVICE bool is_phase_surely_over(shadow& block, ticket by, u32 thread) {
  return is_phase_surely_over(block, by, thread, 1U << thread % lanes_per_warp);
}

CARVE_DEVICE bool is_group_surely_over(shadow& block, u32 kind, ticket by, u32 thread,
                                       u32 interval) {
  const bool is_own = thread - by.thread() < (kind == by_wgmma_group ? warpgroup_threads : 1);
  const queue_front front = peek(block.tables.front_of(kind, is_own ? thread : by.thread()), false);
  return front.is_surely_done(by.group(front.open), interval, is_own);
}

// A cp.async's ticket may end like the zeros that the table starts as.
CARVE_DEVICE bool is_memorable(const shadow& block, ticket by) {
  return block.has(has_bulk) && by.kind() != by_copy_group;
}

CARVE_DEVICE bool is_remembered(shadow& block, ticket by, u32 thread) {
  return is_memorable(block, by) && peek(block.tables.end_like(by, thread), false).ends_with(by);
}

CARVE_DEVICE bool is_load_surely_over(shadow& block, ticket by, u32 thread) {
  return is_phase_surely_over(block, by, thread) || is_remembered(block, by, thread);
}

CARVE_DEVICE bool is_surely_over(shadow& block, ticket by, u32 thread, u32 interval) {
  if (by.is_landed()) return true;
  return (by.kind() == by_phase ? is_phase_surely_over(block, by, thread)
                                : is_group_surely_over(block, by.kind(), by, thread, interval)) ||
         is_remembered(block, by, thread);
}

CARVE_DEVICE bool is_behind(const thread_clock& clock, horizon seen, u32 lane, u64 moment) {
  return (u32{moment >> 32 < clock.interval} | u32{seen.covers(lane, static_cast<u32>(moment))}) !=
         0;
}

// The usual answers for a thread that has only heard of a wait, as a producer has: by the first
// warp that it knows of, or by a group's own thread. False if knows_end must be asked.
CARVE_DEVICE bool has_heard_of_phase(shadow& block, const clocks& time, const thread_clock& clock,
                                     ticket by) {
  const u32 warp = clock.known_warps == 0 ? time.warp() : lowest_bit(clock.known_warps);
  const observation sight =
      peek(block.tables.mbarrier_at(by.barrier()).sights_of(by.phase(0), time.warps)[warp], false);
  const horizon seen = time.horizon_of(clock, warp);
  const auto lanes = static_cast<u32>(sight.lanes);
  return sight.ended() > by.phase(sight.ended()) && lanes != 0 &&
         is_behind(clock, seen, lowest_bit(lanes), sight.moment());
}

CARVE_DEVICE bool has_heard_of_group(shadow& block, const clocks& time, const thread_clock& clock,
                                     ticket by) {
  const completion entry =
      peek(block.tables.log_entry(by.kind(), by.thread(), (by.until >> 9) + 1), false);
  const horizon seen = time.horizon_of(clock, by.thread() / lanes_per_warp);
  const u32 group = by.group(entry.until);
  return group < entry.until &&
         (group + queue::log_size < entry.until || by.thread() == time.thread ||
          is_behind(clock, seen, by.thread() % lanes_per_warp, entry.when));
}

// The calling thread, at an instruction that touches the memory of block `there`.
struct witness {
  shadow* home_at;
  shadow* there_at;
  u32 site;   // in all modules' numbering
  u32 begin;  // of the array

  [[nodiscard]] CARVE_DEVICE shadow& home() const { return in_global(home_at); }
  [[nodiscard]] CARVE_DEVICE shadow& there() const { return in_global(there_at); }
  [[nodiscard]] CARVE_DEVICE annex& tables() const { return there().tables; }
  [[nodiscard]] CARVE_DEVICE bool is_abroad() const {
    return is_far(home()) && home_at != there_at;
  }
  [[nodiscard]] CARVE_DEVICE clocks time() const { return home().clocks_of(thread_rank()); }

  template <class T>
  [[nodiscard]] CARVE_DEVICE T see(const T& at) const {
    return peek(at, is_far(home()));
  }

  [[nodiscard]] CARVE_DEVICE u64 moment_of(mark left) const {
    return left.moment(is_abroad() ? fresh(there().clocks_of(left.thread()).own().interval)
                                   : time().own().interval);
  }

  [[nodiscard]] CARVE_DEVICE bool knows(mark left) const {
    return knows_moment(home(), there(), left.thread(), moment_of(left));
  }

  [[nodiscard]] CARVE_DEVICE bool knows(ticket by, bool is_source = false) const {
    const bool is_near = !is_abroad() && !(is_source && by.kind() == by_phase);
    if (by.is_landed()) return true;
    if (is_near && is_surely_over(home(), by, thread_rank(), time().own().interval)) return true;
    if (!knows_end(home_at, there_at, by, is_source)) return false;
    if (is_near && is_memorable(home(), by)) poke(tables().end_like(by, thread_rank()), by);
    return true;
  }

  [[nodiscard]] CARVE_DEVICE uint2 spot(u32 address) const {
    return {(address & address_mask) | (is_abroad() ? (tables().rank + 1) << 24 : 0), begin};
  }

  [[nodiscard]] CARVE_DEVICE u32 party(u32 thread, u32 rank) const {
    return is_far(home()) && rank != home().tables.rank ? sighting::party(thread, rank) : thread;
  }

  CARVE_DEVICE void refuse(u32 what, u32 address, uint2 particulars = {}) const {
    report_fatal(home_at, what, site, spot(address), particulars);
  }
};

// The rival is a thread of the block with `rank`. What follows from the conflict is not reported.
CARVE_COLD void report_conflict(witness from, u32 what, u32 address, u32 site, u32 thread,
                                u32 rank) {
  use_standard_calls(report_conflict);
#pragma unroll 1
  for (u32 each = 0; each < 4; ++each) {
    waive(from.home(), each < 2 ? sighting::unwritten : sighting::never_awaited,
          each % 2 == 0 ? site : from.site);
  }
  report(from.home_at, what, from.site, thread_rank(), from.spot(address),
         {site, from.party(thread, rank)});
}

CARVE_DEVICE void report_conflict(const witness& from, u32 what, u32 address, mark left) {
  report_conflict(from, what, address, left.site(), left.thread(), from.tables().rank);
}

CARVE_DEVICE void report_conflict(const witness& from, u32 address, ticket by,
                                  bool is_source = false) {
  report_conflict(from, sighting::copy_conflict, address, by.site(), by.thread(),
                  by.kind() == by_phase && !is_source ? by.rank() : from.tables().rank);
}

}  // namespace carve::checker
