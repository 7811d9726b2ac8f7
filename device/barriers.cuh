// Brings a block's clocks through its barriers.
#pragma once

#include "findings.cuh"

namespace carve::checker {

// For one thread of those that arrive at `site`.
CARVE_DEVICE void check_same_barrier(shadow& block, u32 site) {
  const u32 thread = thread_rank();
  const u32 interval = block.clocks_of(thread).own().interval;
  const u64 before = atomicExch(reinterpret_cast<unsigned long long*>(&block.last_arrival),
                                u64{interval} << 32 | thread << site_bits | (site & site_mask));
  const auto other = static_cast<u32>(before);
  if (before >> 32 != interval || ((other ^ site) & site_mask) == 0) return;
  report_fatal(&block, sighting::divergent_barrier, site, {},
               {other & site_mask, other >> site_bits});
}

CARVE_DEVICE void sweep_marks(shadow& block, u32 interval, u32 rank, u32 team) {
  annex& tables = block.tables;
  const auto sweep_one = [&](mark& left) {
    if (!peek(left, false).is_of(interval)) wipe(left);
  };
  // The writes' marks follow the reads', and then come the stripes.
  const u32 marks = 3 * tables.slots * tables.granules +
                    (annex::has_stripes(block.flags()) ? tables.stripe_count() : 0);
#pragma unroll 1
  for (u32 index = rank; index < marks; index += team)
    sweep_one(tables.at<mark>(tables.reads, index));
#pragma unroll 1
  for (u32 index = rank; block.has(has_bulk) && index / 4 * page_bytes < block.end; index += team) {
    page& each = tables.page_at(index / 4 * page_bytes);
#pragma unroll 1
    for (u32 part = 0; part <= page::line_count; ++part) {
      traces& left = part == page::line_count ? each.left : each.lines[part].left;
      sweep_one((index % 4 < 2 ? left.reads : left.writes).marks[index % 2]);
    }
  }
}

// By the lanes that pass the barrier first. No thread leaves the interval until they are done.
CARVE_COLD void sweep(shadow* block, u32 interval, u32 lanes) {
  const bool is_first = leads(lanes) && atomicMax(&block->swept, interval) != interval;
  if (__any_sync(lanes, is_first) == 0) return;
  const u32 rank = __popc(lanes & ((1U << detail::lane()) - 1));
  static_assert(mark::sweep_period % cell::sweep_period == 0);
  if (block->has(has_marks) && interval % mark::sweep_period == 0)
    sweep_marks(*block, interval, rank, __popc(lanes));
#pragma unroll 1
  for (u32 word = block->begin / 4 + rank; word * 4 < block->end; word += __popc(lanes)) {
    u64* at = block->cells() + word;
    for (u64 seen = load(at);;) {
      const cell expected{seen & ~cell::locked};
      if (seen == expected.swept(interval).bits) break;
      seen = atomicCAS(reinterpret_cast<unsigned long long*>(at), expected.bits,
                       expected.swept(interval).bits);
      if (seen == expected.bits) break;
    }
  }
}

// Each whole warp does a share.
CARVE_DEVICE void summarise_written(shadow& block) {
  constexpr u32 batch = 4;
  const u32 words = block.end / 4;
#pragma unroll 1
  for (u32 first = block.begin / 128 + batch * detail::warp_rank(); first * 32 < words;
       first += batch * block.warps) {
    cell states[batch];
#pragma unroll
    for (u32 index = 0; index < batch; ++index) {
      const u32 word = (first + index) * 32 + detail::lane();
      states[index] = {word < words ? load(block.cells() + word) : 0};
    }
#pragma unroll
    for (u32 index = 0; index < batch; ++index) {
      const u32 written = __ballot_sync(all_lanes, states[index].written() == 15);
      if (written != 0 && detail::lane() == 0) block.written_words[first + index] = written;
    }
  }
}

CARVE_DEVICE void pass_block_barrier(shadow& block, u32 lanes, bool reads_follow) {
  const clocks time = block.clocks_of(thread_rank());
  const u32 interval = time.own().interval + 1;
  const bool has_suspects = block.has_suspects != 0;
  time.pass_block_barrier();
  if (block.has(has_mbarriers))
    block.tables.barriers().warps[time.warp()].at_barrier = stand::running;
  // Ever more rarely. An arena makes its bytes unwritten again, so it has no summary.
  const bool is_due = interval <= 4 || (interval & (interval - 1)) == 0;
  if (reads_follow && is_due && lanes == all_lanes && !block.has(has_arena))
    summarise_written(block);
  if (interval % cell::sweep_period == 0) sweep(&block, interval, lanes);
  if (has_suspects && leads(lanes)) charge_suspects(&block, (interval - 1) % 2);
}

// By a whole warp. Lanes that have taken the same handoffs have nothing to tell each other.
CARVE_DEVICE bool know_the_same(const clocks& time) {
  const u32 known = time.own().known_warps;
  u64 digest = known;
  for_each_bit(known, [&](u32 warp) {
    const horizon seen = time.horizon_of(time.own(), warp);
    digest = mixed(digest + seen.lanes, u64{seen.all} << 32 | seen.some);
  });
  return __match_any_sync(all_lanes, digest) == all_lanes;
}

CARVE_DEVICE void pass_warp_barrier(shadow& block, u32 mask) {
  const clocks time = block.clocks_of(thread_rank());
  thread_clock clock = time.own();
  __syncwarp(mask);
  if (is_unanimous(clock.is_in_step() ? mask : time.lane()) && mask == all_lanes) {
    clock.rise_to(next_tick(highest_of_warp(clock.tick)));
    time.own() = clock;
    return;
  }
  const bool may_join = mask == all_lanes && block.has(has_handoffs);
  const bool were_apart = may_join && __any_sync(all_lanes, time.own().is_apart()) != 0;
  const lesson learned = time.learn_from(mask, may_join && (!were_apart || know_the_same(time)));
  __syncwarp(mask);
  time.pass_warp_barrier(mask, learned);
  if (!were_apart) return;
  time.come_together();
  __syncwarp();
}

// Cooperative groups keep one word for all tiles of each size from 64 threads up. Each tile gets a
// channel, or it would seem to be ordered with the others.
CARVE_DEVICE u32 channel_for(const shadow& block, u32 address) {
  const u32 size_class = ((address & address_mask) - block.tile_barriers) / 4;
  const bool is_tile = block.reserved_end != 0 && size_class < 5;
  return channel_of_flag(address) ^ (is_tile ? thread_rank() / 64 >> size_class : 0);
}

// Successive uses of a named barrier take turns in two channels, so that a warp which is already at
// the next one publishes nothing to those still leaving this one.
CARVE_DEVICE u32 take_turn(shadow& block, u32 id, u32 count) {
  constexpr u32 odd = 1U << 31;
  for (u32 seen = 0;;) {
    const u32 expected = seen;
    const bool is_last = (expected & ~odd) + lanes_per_warp >= count;
    seen = atomicCAS(&block.named_arrivals[id % 16], expected,
                     is_last ? ~expected & odd : expected + lanes_per_warp);
    if (seen == expected) return flag_channels + id % 16 * 2 + expected / odd;
  }
}

}  // namespace carve::checker
