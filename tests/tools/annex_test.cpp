// The records of copies and mbarriers, against plain models of the rules.
#include <async/annex.hpp>
#include <async/operand.hpp>
#include <shadow.hpp>

#include <gtest/gtest.h>
#include <device.hpp>

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <vector>

namespace carve::checker {
namespace {

mark mark_by(u32 thread, u32 interval = 1) {
  return mark::blank(7, 15, mark::plain).filled_in(0, 0, thread, interval, 0);
}

TEST(Mark, KeepsItsFieldsAndTheFirstRunOfBytes) {
  const mark made = mark::blank(site_mask, 0b1101'1000 >> 1, mark::atomic)
                        .filled_in(3, 0x408, 1023, 5000, last_tick);
  EXPECT_EQ(made.site(), 2U);
  EXPECT_EQ(made.thread(), 1023U);
  EXPECT_EQ(made.bytes(), 0b1100U << 8);
  EXPECT_EQ(made.is(), mark::atomic);
  EXPECT_EQ(made.moment(5000 + mark::sweep_period), moment_of(5000, last_tick));
  EXPECT_EQ(mark::blank(0, 0xFFFF, mark::plain).bytes(), 0xFFFFU);
  EXPECT_EQ(mark{}.bytes(), 0U);
}

TEST(Mark, APairHoldsTwoWarpsOfAnIntervalIfTwoCame) {
  std::mt19937 engine(1);
  mark_pair pair{};
  for (u32 interval = 1; interval < 400; ++interval) {
    std::set<u32> warps;
    for (u32 left = 1 + engine() % 6; left != 0; --left) {
      const u32 thread = engine() % 96;
      pair.note(mark_by(thread, interval));
      warps.insert(thread / lanes_per_warp);
      std::set<u32> held;
      for (const mark each : pair.marks) {
        if (each.is_of(interval)) held.insert(each.warp());
      }
      ASSERT_EQ(held.size(), std::min<std::size_t>(warps.size(), 2)) << interval;
    }
  }
}

TEST(Mark, NeighbouringLanesThatComeAtOnceTakeBothPlaces) {
  EXPECT_NE(mark_pair{}.place_for(mark_by(4)), mark_pair{}.place_for(mark_by(5)));
}

TEST(Mark, OnlyTwoLanesOfItsWarpAndMomentMakeAThirdNeedless) {
  const auto has_two_like = [](mark one, mark other) {
    return mark_pair{{one, other}}.has_two_like(mark_by(34));
  };
  EXPECT_TRUE(has_two_like(mark_by(32), mark_by(63)));
  EXPECT_FALSE(has_two_like(mark_by(32), mark_by(32)));
  EXPECT_FALSE(has_two_like(mark_by(32), mark{}));
  EXPECT_FALSE(has_two_like(mark_by(32), mark_by(64)));
  EXPECT_FALSE(has_two_like(mark_by(32), mark_by(33, 2)));
  EXPECT_FALSE(has_two_like(mark_by(32), mark_by(33).at_site(8)));
}

TEST(Outlook, ALanesHandoffSaysNothingOfItsNeighbours) {
  shared_horizon old{};
  old.raise(3, {38, 39, 1U << 0 | 1U << 16});
  EXPECT_TRUE(old.covers(1, moment_of(3, 37)));
  EXPECT_FALSE(old.covers(1, moment_of(3, 38)));
  EXPECT_TRUE(old.covers(16, moment_of(3, 38)));
  EXPECT_FALSE(old.covers(16, moment_of(3, 39)));
  EXPECT_FALSE(old.covers(16, moment_of(4, 0)));
}

TEST(Outlook, OneThatIsPassedOnCoversNoLessAndNoMore) {
  shared_horizon first{};
  shared_horizon second{};
  first.raise(3, {38, 40, 1U << 16});
  EXPECT_EQ(second.take_on(first), moment_of(3, 0));
  EXPECT_TRUE(second.covers(16, moment_of(3, 39)));
  EXPECT_FALSE(second.covers(1, moment_of(3, 38)));
  first.raise(4, {0, 2, 1U << 1});
  second.take_on(first);
  EXPECT_TRUE(second.covers(16, moment_of(3, 39)));
  EXPECT_TRUE(second.covers(1, moment_of(4, 1)));
  EXPECT_FALSE(second.covers(16, moment_of(4, 0)));
}

TEST(Inbox, EachIsInsideItsTableAndApartFromWhatWasHeard) {
  cluster_state cluster{};
  for (cluster.size = 1; cluster.size <= most_peers; ++cluster.size) {
    for (u32 warps = 1; warps <= 32; ++warps) {
      const std::size_t row = std::size_t{cluster.size} * warps;
      std::set<std::size_t> starts;
      for (u32 slot = 0; slot <= untracked; ++slot)
        starts.insert(cluster.inbox(slot, warps) - cluster.heard());
      EXPECT_EQ(starts.size(), std::min<std::size_t>(1024 / row - 1, untracked + 1));
      EXPECT_EQ(*starts.begin(), row);
      EXPECT_LE(*starts.rbegin() + row, std::size(cluster.horizons));
    }
  }
}

TEST(FenceHistory, GivesTheFirstFenceAfterAnyMomentUnlessThatIsOld) {
  std::mt19937 engine(1);
  fence_history history{};
  std::set<u64> fences;
  for (u64 now = moment_of(1, 0); fences.size() < 400;) {
    now = engine() % 16 == 0 ? moment_of((now >> 32) + 1 + engine() % 3, 0) : now;
    now += 1 + engine() % (engine() % 8 == 0 ? 70 : 4);
    history = history.with(now);
    fences.insert(now);
    for (u32 interval = 1; interval <= history.interval() + 1; ++interval) {
      for (u32 tick = 0; tick < 300; ++tick) {
        const u64 moment = moment_of(interval, tick);
        const auto first = fences.upper_bound(moment);
        const u64 found = history.first_after(moment);
        if (first == fences.end()) {
          ASSERT_EQ(found, fence_history::never);
        } else if (found != *first) {
          ASSERT_EQ(found, 0U);
          ASSERT_GT(now - moment, fence_history::longest_lag);
        }
      }
    }
  }
}

TEST(FenceHistory, AFirstFenceOfALaterIntervalMustBeKnown) {
  const fence_history history =
      fence_history{}.with(moment_of(2, 5)).with(moment_of(3, 1)).with(moment_of(3, 4));
  EXPECT_EQ(history.first_after(moment_of(2, 4)), 0U);
  EXPECT_EQ(history.first_after(moment_of(2, 5)), moment_of(3, 1));
}

TEST(Stripe, HasEachLanesOwnMarkInEachLineThatItTouches) {
  for (u32 trial = 0; trial < 5 * 2 * line_bytes; ++trial) {
    const u32 log_bytes = trial % 5;
    const bool descends = trial / 5 % 2 != 0;
    const u32 lowest = 1024 + (trial / 10 >> log_bytes << log_bytes);
    const mark blank = mark::blank(site_mask, (1U << (1U << log_bytes)) - 1, mark::kept_from_cell);
    for (u32 lane = 0; lane < lanes_per_warp; ++lane) {
      const u32 address = lowest + ((descends ? 31 - lane : lane) << log_bytes);
      const int offset = static_cast<int>(lowest - address / line_bytes * line_bytes);
      const stripe whole =
          stripe::of(blank.filled_in(0, 0, 1000, 9, 77), offset, log_bytes, descends);
      const mark found = whole.mark_of(whole.index_at(address % line_bytes));
      const mark own = blank.filled_in(0, address, 992 + lane, 9, 77);
      ASSERT_EQ(std::pair(found.who, found.when), std::pair(own.who, own.when))
          << trial << " " << lane;
      ASSERT_GE(whole.index_at(offset - 1), lanes_per_warp);
      ASSERT_GE(whole.index_at(offset + (lanes_per_warp << log_bytes)), lanes_per_warp);
    }
  }
}

TEST(Page, ATagTellsNearbyGroupsApartAndOnlyInTheirOwnSlot) {
  const auto tag = [](u32 kind, u32 thread, u32 group, u32 slot) {
    return page_summary::tag_of(ticket::in_group(1, thread, kind, group), slot);
  };
  std::set<u32> tags = {0, page_summary::untagged};
  for (u32 group = 1000; group < 1000 + page_summary::tag_period; ++group) {
    ASSERT_TRUE(tags.insert(tag(by_wgmma_group, 256, group, 2)).second);
    ASSERT_EQ(queue::place_for(tag(by_wgmma_group, 256, group, 2)), queue::place_for(group + 1));
  }
  EXPECT_EQ(*tags.rbegin(), page_summary::untagged);
  EXPECT_EQ(tag(by_wgmma_group, 256, 5, 1), page_summary::untagged);
  EXPECT_EQ(tag(by_wgmma_group, 512, 5, 0), page_summary::untagged);
  EXPECT_EQ(tag(by_bulk_group, 0, 5, 0), page_summary::untagged);
}

TEST(Ticket, GivesWholeNumbersBackAndTheBytesOfItsWords) {
  for (const u32 number : {0U, 70U, (1U << 19) - 1, 1U << 19, (1U << 23) + 5, 1U << 26}) {
    for (const u32 near : {number, number + 400000, number - std::min(number, ticket::lead)}) {
      EXPECT_EQ(ticket::in_group(1, 2, by_copy_group, number, 15, 127).group(near), number);
      EXPECT_EQ(ticket::in_phase(1, 2, 127, number, 15).phase(near), number);
    }
  }
  for (u32 words = 0; words < 16; ++words) {
    u32 bytes = 0;
    for_each_bit(words, [&](u32 word) { bytes |= 15U << 4 * word; });
    EXPECT_EQ(ticket::landed(words).bytes(), bytes);
  }
}

struct own_queue {
  queue_front front{};
  u32 ties = 0;
  std::array<completion, queue::log_size> log{};
  queue groups{front, &ties, log.data(), 1};
};

TEST(Queue, AWaitEndsAllButTheNewestCommitsAndNothingUncommitted) {
  std::mt19937 engine(2);
  for (int trial = 0; trial < 300; ++trial) {
    own_queue thread;
    std::vector<u32> commits;  // the last group that each holds
    u32 done = 0;
    for (int step = 0; step < 200; ++step) {
      const u32 choice = engine() % 10;
      if (choice < 5) {
        commits.push_back(thread.front.open);
        thread.groups.commit();
      } else if (choice == 5) {
        thread.groups.tie_to(0, 0);
      } else {
        const u32 pending = engine() % 6;
        if (commits.size() > pending) done = std::max(done, commits.rbegin()[pending] + 1);
        thread.groups.wait(pending, moment_of(1, 0));
        ASSERT_EQ(thread.front.done, done);
      }
    }
  }
}

TEST(Queue, OthersKnowAGroupOnlyThroughItsWait) {
  own_queue thread;
  for (u32 interval = 1; interval <= 2; ++interval) {
    thread.groups.commit();
    thread.groups.wait(0, moment_of(interval, 3));
  }
  EXPECT_TRUE(thread.front.is_surely_done(0, 2, false));
  EXPECT_FALSE(thread.front.is_surely_done(1, 2, false));
  EXPECT_TRUE(thread.front.is_surely_done(1, 2, true));
  EXPECT_TRUE(thread.front.is_surely_done(1, 3, false));
  EXPECT_FALSE(thread.front.is_surely_done(2, 3, true));

  const auto is_done = [&](u32 group, u64 before) {
    return thread.groups.is_done(group, false,
                                 [&](const completion& entry) { return entry.when < before; });
  };
  EXPECT_FALSE(is_done(1, moment_of(2, 3)));
  EXPECT_TRUE(is_done(1, moment_of(2, 4)));
  for (u32 each = 0; each < queue::log_size; ++each) thread.groups.tie_to(0, 9);
  EXPECT_TRUE(is_done(1, 0)) << "what has left the log must not become a finding";
  EXPECT_FALSE(is_done(2, 0));
}

TEST(Mbarrier, ATallyKeepsBothCountsThroughTheirSigns) {
  const tally open{tally::of(2, 0).bits + tally::of(0, -4096).bits + tally::of(-3, 1024).bits};
  EXPECT_EQ(open.arrivals(), -1);
  EXPECT_EQ(open.bytes(), -3072);
  EXPECT_EQ(open.bits + tally::of(1, 3072).bits, 0U);
}

TEST(Mbarrier, AStaleParityShowsOnlyTheOlderPhase) {
  EXPECT_EQ((phase_state{2, 0, 1, 0}.ended_for(0)), 1U);
  EXPECT_EQ((phase_state{2, 0, 1, 0}.ended_for(1)), 2U);
  EXPECT_EQ((phase_state{4, 4, 1, 4}.ended_for(1)), 4U);
}

TEST(Mbarrier, AnObservationHasItsLanesAndItsEarliestMoment) {
  observation sight{};
  sight.add(1, 1U << 3, moment_of(2, 9));
  sight.add(1, 1U << 5, moment_of(2, 4));
  sight.add(1, 1U << 6, moment_of(3, 0));
  EXPECT_EQ(sight.moment(), moment_of(2, 4));
  EXPECT_TRUE(sight.shows(0, 1U << 5 | 1U << 3));
  EXPECT_FALSE(sight.shows(0, 1U << 5 | 1U << 4));
  EXPECT_FALSE(sight.shows(1, 1U << 5));

  const observation by_all = sight.with_whole_warp(1, moment_of(2, 6));
  EXPECT_TRUE(by_all.shows(0, all_lanes));
  EXPECT_EQ(by_all.moment(), moment_of(2, 4));
  EXPECT_EQ(sight.with_whole_warp(3, moment_of(2, 6)).moment(), moment_of(2, 6));

  sight.add(3, 1U << 0, moment_of(3, 0));
  EXPECT_TRUE(sight.shows(0, 1U << 4));
  EXPECT_FALSE(sight.shows(2, 1U << 5));
}

std::set<u32> granules_of(u64 swizzle, u32 start, u32 leading, u32 stride, bool is_transposed) {
  const operand_layout layout(
      swizzle << 62 | u64{stride / 16} << 32 | leading / 16 << 16 | start / 16, is_transposed);
  std::set<u32> all;
  for (u32 eight = 0; eight < 8; ++eight) {
    layout.for_each_page(eight, [&](u32 page, u64 granules) {
      EXPECT_NE(granules, 0U);
      for (u32 bit = 0; bit < 64; ++bit) {
        if ((granules >> bit & 1) != 0) all.insert(page + 16 * bit);
      }
      return true;
    });
  }
  return all;
}

// A tile of 64 rows of `span` bytes, as a tensor copy with that swizzle lays it out.
TEST(Operand, IsOneSliceOfEachRowOfASwizzledTile) {
  for (const auto& [swizzle, span] : {std::pair{1U, 128U}, {2U, 64U}, {3U, 32U}}) {
    for (u32 slice = 0; slice < span; slice += 32) {
      std::set<u32> expected;
      for (u32 at = 0; at < 64 * span; at += 16) {
        if (at % span / 32 == slice / 32)
          expected.insert(1024 + (at ^ at / 128 % (span / 16) * 16));
      }
      EXPECT_EQ(granules_of(swizzle, 1024 + slice, 16, 8 * span, false), expected) << span;
    }
  }
}

// The PTX ISA's canonical layouts, a granule at a time, at starts and strides that straddle pages.
TEST(Operand, MatchesItsLayoutAtAnyStartAndStrides) {
  const std::vector<int> values = support::random_values<int>(6000, 0, 200);
  for (std::size_t trial = 0; trial < values.size(); trial += 3) {
    const u32 start = 16 * values[trial];
    const u32 leading = 16 * values[trial + 1];
    const u32 stride = 16 * values[trial + 2];
    const u32 swizzle = trial % 4;
    const bool is_transposed = trial / 4 % 2 != 0;
    const u32 columns = swizzle == 0 ? 1 : 16 >> swizzle;
    std::set<u32> expected;
    for (u32 index = 0; index < 128; ++index) {
      const u32 eight = index / 16;
      const u32 half = index / 8 % 2;
      u32 at = start + index % 8 * columns * 16;
      if (swizzle != 0 && is_transposed) {
        at += eight % columns * 16 + eight / columns * leading + half * stride;
      } else {
        at += eight * stride + half * (swizzle == 0 ? leading : 16);
      }
      expected.insert(at ^ at / 128 % columns * 16);
    }
    ASSERT_EQ(granules_of(swizzle, start, leading, stride, is_transposed), expected) << trial;
  }
}

TEST(Operand, DenseLayoutsCoverTheirBytesOnce) {
  std::set<u32> dense;
  for (u32 at = 1024; at < 3072; at += 16) dense.insert(at);
  EXPECT_EQ(granules_of(0, 1024, 128, 256, false), dense);
  EXPECT_EQ(granules_of(0, 1024, 1024, 128, true), dense);
  EXPECT_EQ(granules_of(1, 1024, 16, 1024, true), dense);
  EXPECT_EQ(granules_of(2, 1024, 512, 1024, true), dense);
  EXPECT_EQ(granules_of(3, 1024, 256, 1024, true), dense);
}

TEST(Annex, AnyBlockOfHopperFitsARegionAndAPlainKernelHasNone) {
  constexpr u32 shared_bytes = 228 * 1024;
  const u32 unit = unit_bytes_for({shared_bytes, 2048, 32});
  for (u32 flags = 0; flags < 2 * has_ticks; flags += has_handoffs)
    ASSERT_LT(shadow::bytes(shared_bytes, 32, flags) / unit, pool::units_per_region) << flags;
  const annex none = shadow::annex_for(shared_bytes, 32, has_handoffs | has_narrow);
  EXPECT_EQ(none.end, none.reads);
}

}  // namespace
}  // namespace carve::checker
