// The part of a block's shadow that only kernels with copies, mbarriers or clusters have.
//
// Memory is watched at two sizes. A granule has marks and the tickets of small copies, with a slot
// for each word at which they may start. A page has the claims of bulk copies and wgmma, which one
// thread must be able to lay on many kilobytes, and marks that say when to look at its granules. A
// page that loads share also has these for each line.
#pragma once

#include "fence_history.hpp"
#include "mark.hpp"
#include "mbarrier.hpp"
#include "queue.hpp"
#include "stripe.hpp"
#include "ticket.hpp"

namespace carve::checker {

constexpr u32 page_bytes = 1024;
constexpr u32 most_peers = 16;
constexpr u32 remembered_ends = 4;  // by each thread
constexpr u32 page_batch = 8;       // so many may be read past the last

struct alignas(16) claim {
  u64 granules;  // of its page
  ticket by;
};

// Two pages with one summary differ in nothing that matters to a load but what its traits and
// untagged readers stand for. Each byte of the last two words is stored alone.
struct alignas(16) page_summary {
  // NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
  enum trait : u32 {
    lines,
    fine_work,
    plain_writes,
    plain_reads
  };  // fine work is tickets or visitors

  static constexpr u32 untagged = 0x80;
  static constexpr u32 tag_period = 42 * queue::log_size;  // so a tag tells its place in a log

  ticket load;  // of all of it
  u32 traits;
  u32 reader_tags;  // of those since that load; whoever knows it to be over knows the earlier too

  // A wgmma in its warpgroup's own slot is told by its group.
  static CARVE_HOST_DEVICE u32 tag_of(ticket by, u32 slot) {
    const bool is_usual = by.kind() == by_wgmma_group && by.thread() == slot * warpgroup_threads;
    return is_usual ? tag_of(by.until >> 9) : untagged;
  }
  static CARVE_HOST_DEVICE u32 tag_of(u32 group) { return group % tag_period + 1; }

  [[nodiscard]] CARVE_HOST_DEVICE bool has(trait one) const { return has_bit(traits, 8 * one); }
  [[nodiscard]] CARVE_HOST_DEVICE u32 traits_but_reads() const {
    return traits & ~(1U << 8 * plain_reads);
  }
  CARVE_HOST_DEVICE void set(trait one, bool value = true) {
    reinterpret_cast<unsigned char*>(&traits)[one] = value ? 1 : 0;
  }
  CARVE_HOST_DEVICE void set_tag(u32 slot, u32 tag) {
    reinterpret_cast<unsigned char*>(&reader_tags)[slot] = tag;
  }
  [[nodiscard]] CARVE_HOST_DEVICE bool has_untagged_reader() const {
    return (reader_tags & untagged * 0x01010101) != 0;
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 difference(const page_summary& other) const {
    return load.difference(other.load) | (traits ^ other.traits) |
           (reader_tags ^ other.reader_tags);
  }
};

// Calls `visit(slot, tag)` for each of a summary's `reader_tags`, until it returns false.
template <class Visit>
CARVE_HOST_DEVICE bool for_each_tag(u32 tags, Visit visit) {
  CARVE_DO_NOT_UNROLL
  for (u32 slot = 0; tags != 0; tags >>= 8, ++slot) {
    if ((tags & 0xFF) != 0 && !visit(slot, tags & 0xFF)) return false;
  }
  return true;
}

// Marks that stand for all in a page or a line.
struct traces {
  mark_pair reads;
  mark_pair writes;
};

struct line {
  claim load;
  traces left;
};

struct alignas(128) page {
  static constexpr u32 most_readers = 4;
  static constexpr u32 line_count = page_bytes / line_bytes;

  page_summary summary;
  traces left;
  alignas(16) u64 filled;  // granules that are known to be written
  claim readers[most_readers];
  line lines[line_count];  // in use from the first load of less than the page

  CARVE_HOST_DEVICE void add_reader(u32 slot, claim made) {
    poke(readers[slot], made);
    summary.set_tag(slot, page_summary::tag_of(made.by, slot));
  }

  CARVE_HOST_DEVICE mark_pair& pair_for(bool is_write) {
    summary.set(is_write ? page_summary::plain_writes : page_summary::plain_reads);
    return is_write ? left.writes : left.reads;
  }

  CARVE_HOST_DEVICE line& line_at(u32 address) { return lines[address % page_bytes / line_bytes]; }
};

// An access to a word by another block.
struct alignas(16) visitor {
  u32 interval;
  u32 tick : tick_bits, bytes : 4, kind : 2;
  u32 site : site_bits, thread : 10, rank : 4;
  u32 value;  // of a write, at its place in the word; of a last visit, its flag

  [[nodiscard]] CARVE_HOST_DEVICE u64 moment() const { return moment_of(interval, tick); }
};

// The bytes of a bulk copy that is about to be issued.
struct alignas(16) notice {
  u32 begin;
  u32 end;
  u32 site;
  u32 issuer;  // its thread, its block's rank, and its purpose
};

// What a block's bulk copies have in common.
struct bulk_state {
  u32 posted;  // the notices that hold
  alignas(sector_bytes) notice notices[32];
  u32 fencers[32];  // by a writer's warp: who last fenced for it, xor the warp's first thread
  shared_horizon old_outlooks[32];  // by warp: all fencers' before their last
};

// Of the wait that a thread is failing, in the watchdog's ticks.
struct alignas(16) vigil {
  u32 looked_at;
  u32 state;      // a hash of all barriers'; 0 until it has looked round
  u32 unchanged;  // for so long
  u32 hopeless;   // and all warps were stuck for so long
};

struct alignas(16) thread_state {
  u32 arrivals;  // at cluster barriers
  u32 has_left;
  u32 last_store;  // one more than its site
  u32 last_store_group;
};

struct alignas(16) warp_state {
  u32 at_barrier;  // a stand
  u32 polls_at;    // a stand
  u32 polled_at;   // when
  u32 polling;     // lanes
  u32 exited;      // lanes
};

struct alignas(16) roster {
  static constexpr u32 unready = 1;  // added to an address

  u32 addresses[mbarrier::most];  // plus 8, so that 0 is a free slot
  u32 used[mbarrier::most / 32];
  u32 has_overflowed;
  warp_state warps[32];
};

struct shadow;

struct alignas(16) cluster_state {
  shadow* peers[most_peers];
  u32 size;
  u32 barriers;  // that some thread has passed
  u32 has_left;
  u32 departures;                   // of blocks; only the first's is used
  ticket last_send;                 // from this block to a peer
  visitor last_visits[most_peers];  // by each peer
  u64 heard_until[most_peers];      // this block knows all that a peer did before that moment
  u64 arrived_from[2];  // the start of the last interval that a barrier of each parity has heard of
  u32 has_news;         // that no arrival at a cluster barrier has passed on yet
  // Rows of one for each warp of the cluster. The first is what else this block knows. The others
  // are inboxes, with what peers have handed to its mbarriers.
  shared_horizon horizons[2 * most_peers * 32];

  CARVE_HOST_DEVICE shared_horizon* heard() { return horizons; }

  // Mbarriers share a row where there are too few.
  CARVE_HOST_DEVICE shared_horizon* inbox(u32 slot, u32 warps) {
    const u32 inboxes = sizeof horizons / sizeof(shared_horizon) / (size * warps) - 1;
    return horizons + (1 + slot % inboxes) * size * warps;
  }
};

// Its tables' distances from itself. Those before `zeroed_end` start as zeros.
struct alignas(16) annex {
  u32 granules;
  u32 reads;
  u32 first_site;     // of the kernel's module
  u32 mixes_writers;  // some bytes count as copied, though plain writes may have come since

  u32 tickets;  // or stripes
  u32 fronts;
  u32 pages;
  u32 writes;

  u32 mbarriers;
  u32 mbarrier_bytes;
  u32 barrier_roster;
  u32 fences;

  u32 threads;  // how many
  u32 queues;   // how many
  u32 first_bulk_queue;
  u32 logs;

  u32 slots;
  u32 ties;
  u32 rank;           // the block's, in its cluster
  u32 cluster_shape;  // a byte for each side
  u32 visitors;
  u32 vigils;
  u32 states;
  u32 outlooks;
  u32 bulk;
  u32 cluster;
  u32 ends;
  u32 zeroed_end;
  u32 end;

  static CARVE_HOST_DEVICE constexpr u32 slots_for(u32 flags) {
    return (flags & has_narrow) != 0 ? 4 : 1;
  }

  static CARVE_HOST_DEVICE constexpr bool has_stripes(u32 flags) {
    return (flags & (has_marks | has_peers | checks_read_fences)) == has_bulk;
  }
  [[nodiscard]] CARVE_HOST_DEVICE constexpr u32 stripe_count() const {
    return granules * granule_bytes / line_bytes * stripe::per_line;
  }

  static CARVE_HOST_DEVICE constexpr annex plan(u32 at, u32 bytes, u32 warps, u32 flags) {
    annex made{};
    const auto take = [&](u32 needs, u32 size) {
      const u32 start = at;
      if ((flags & needs) != 0) at += detail::round_up(size, 128U);
      return start;
    };
    const u32 page_count = (bytes + page_bytes - 1) / page_bytes;
    made.slots = slots_for(flags);
    made.granules = page_count * (page_bytes / granule_bytes);
    made.threads = warps * lanes_per_warp;
    made.mbarrier_bytes = mbarrier::bytes(warps);
    const u32 slot_count = made.slots * made.granules;
    const u32 fencers = made.threads + warps;
    made.first_bulk_queue = (flags & has_small_copies) != 0 ? made.threads : 0;
    made.queues = made.first_bulk_queue + ((flags & has_bulk) != 0 ? made.threads + warps : 0);
    constexpr u32 has_groups = has_small_copies | has_bulk;

    made.reads = take(has_marks, slot_count * sizeof(mark_pair));
    made.writes = take(has_marks, slot_count * sizeof(mark));
    made.tickets = take(has_small_copies, slot_count * sizeof(ticket));
    if (has_stripes(flags)) take(has_bulk, made.stripe_count() * sizeof(stripe));
    made.pages = take(has_bulk, (page_count + page_batch - 1) * sizeof(page));
    made.visitors = take(has_visitors, made.granules * 4 * 2 * sizeof(visitor));
    made.fronts = take(has_groups, made.queues * sizeof(queue_front));
    made.ties = take(has_mbarriers, made.threads * sizeof(u32));
    made.logs = take((flags & has_ticks) != 0 ? has_groups : 0,
                     made.queues * queue::log_size * sizeof(completion));
    made.fences = take(has_bulk, fencers * sizeof(fence_history));
    made.vigils = take(has_mbarriers, made.threads * sizeof(vigil));
    made.states = take(has_bulk | has_peers, made.threads * sizeof(thread_state));
    made.barrier_roster = take(has_mbarriers, sizeof(roster));
    made.cluster = take(has_peers, sizeof(cluster_state));
    made.ends = take(has_bulk, made.threads * remembered_ends * sizeof(ticket));
    made.bulk = take(has_bulk, sizeof(bulk_state));
    made.zeroed_end = at;
    made.outlooks = take(has_bulk, fencers * (warps + 1) * sizeof(packed_horizon));
    made.mbarriers = take(has_mbarriers, mbarrier::most * made.mbarrier_bytes);
    made.end = at;
    // Quick hooks load a barrier before they know whether there are any.
    if ((flags & has_mbarriers) == 0)
      made.mbarriers = made.mbarrier_bytes = made.barrier_roster = 0;
    return made;
  }

  template <class T>
  CARVE_HOST_DEVICE T& at(u32 table, u32 index = 0) {
    return *reinterpret_cast<T*>(reinterpret_cast<char*>(this) +
                                 (table + index * static_cast<u32>(sizeof(T))));
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 slot_of(u32 address) const {
    return address / 4 & (slots - 1);
  }

  CARVE_HOST_DEVICE mark_pair& reads_at(u32 address, u32 slot) {
    return at<mark_pair>(reads, slot * granules + address / granule_bytes);
  }
  CARVE_HOST_DEVICE mark& write_at(u32 address, u32 slot) {
    return at<mark>(writes, slot * granules + address / granule_bytes);
  }
  CARVE_HOST_DEVICE ticket& ticket_at(u32 address, u32 slot) {
    return at<ticket>(tickets, slot * granules + address / granule_bytes);
  }
  CARVE_HOST_DEVICE stripe* stripes_at(u32 address) {
    return &at<stripe>(tickets, address / line_bytes * stripe::per_line);
  }
  CARVE_HOST_DEVICE page& page_at(u32 address) { return at<page>(pages, address / page_bytes); }
  CARVE_HOST_DEVICE visitor& visitor_at(u32 address, bool is_write) {
    return at<visitor>(visitors, address / 4 * 2 + (is_write ? 1 : 0));
  }

  // A warp's lanes have their wgmma groups in common.
  [[nodiscard]] CARVE_HOST_DEVICE u32 queue_index(u32 kind, u32 thread) const {
    if (kind == by_copy_group) return thread;
    return first_bulk_queue + (kind == by_bulk_group ? thread : whole_warp_of(thread));
  }
  CARVE_HOST_DEVICE queue_front& front_of(u32 kind, u32 thread) {
    return at<queue_front>(fronts, queue_index(kind, thread));
  }

  CARVE_HOST_DEVICE completion& log_entry(u32 kind, u32 thread, u32 until) {
    return at<completion>(logs, queue::place_for(until) * queues + queue_index(kind, thread));
  }

  // In tables by thread, the warps' own entries follow the threads'.
  [[nodiscard]] CARVE_HOST_DEVICE u32 whole_warp_of(u32 thread) const {
    return threads + thread / lanes_per_warp;
  }

  // A fencer is a thread, or a whole warp.
  CARVE_HOST_DEVICE fence_history& fences_of(u32 fencer) {
    return at<fence_history>(fences, fencer);
  }
  // Where a thread remembers that it knows `by` to be over: phases, and groups by their warpgroup.
  CARVE_HOST_DEVICE ticket& end_like(ticket by, u32 thread) {
    const u32 slot =
        by.kind() == by_phase ? 0 : 1 + by.thread() / warpgroup_threads % (remembered_ends - 1);
    return at<ticket>(ends, slot * threads + thread);
  }
  CARVE_HOST_DEVICE vigil& vigil_of(u32 thread) { return at<vigil>(vigils, thread); }
  CARVE_HOST_DEVICE thread_state& state_of(u32 thread) { return at<thread_state>(states, thread); }

  // What it knew of `warp` at its last proxy fence.
  CARVE_HOST_DEVICE packed_horizon& outlook_of(u32 fencer, u32 warp) {
    return at<packed_horizon>(outlooks, (warp + 1) * whole_warp_of(threads) + fencer);
  }
  // Which of those hold a value.
  CARVE_HOST_DEVICE u32& fenced_warps(u32 fencer) { return at<u32>(outlooks, fencer); }

  CARVE_HOST_DEVICE mbarrier& mbarrier_at(u32 slot) {
    return at<mbarrier>(mbarriers + slot * mbarrier_bytes);
  }
  CARVE_HOST_DEVICE roster& barriers() { return at<roster>(barrier_roster); }
  CARVE_HOST_DEVICE bulk_state& copies() { return at<bulk_state>(bulk); }
  CARVE_HOST_DEVICE cluster_state& peers() { return at<cluster_state>(cluster); }
};

}  // namespace carve::checker
