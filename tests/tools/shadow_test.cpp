// The shadow state machine against an oracle that keeps whole vector clocks and every access.
#include <races.hpp>
#include <shadow.hpp>
#include <unwritten.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <vector>

namespace carve::checker {
namespace {

constexpr u32 warps = 4;
constexpr u32 threads = warps * lanes_per_warp;
constexpr u32 words = 4;

using team = std::vector<u32>;

struct access {
  u32 thread;
  u32 kind;
  u32 word;
  u32 bytes;
};

class oracle {
 public:
  oracle() {
    for (u32 thread = 0; thread < threads; ++thread) now_[thread][thread] = 1;
  }

  [[nodiscard]] bool races(const access& one, u32 site) const {
    const auto& [other, time] = history_[site];
    const bool both_atomic = one.kind >= atomic_read && other.kind >= atomic_read;
    const bool one_writes = one.kind % 2 == 1 || other.kind % 2 == 1;
    return one.word == other.word && (one.bytes & other.bytes) != 0 && one_writes && !both_atomic &&
           time > now_[one.thread][other.thread];
  }

  [[nodiscard]] bool races(const access& one) const {
    for (u32 site = 0; site < sites(); ++site) {
      if (races(one, site)) return true;
    }
    return false;
  }

  [[nodiscard]] u32 sites() const { return history_.size(); }
  void add(const access& one) { history_.emplace_back(one, now_[one.thread][one.thread]); }

  void barrier(const team& arriving, const team& waiting) {
    vector all{};
    for (const u32 thread : arriving) merge(all, publish(thread));
    for (const u32 thread : waiting) merge(now_[thread], all);
  }

  void fence(u32 thread) {
    merge(now_[thread], observed_[thread]);
    fenced_[thread] = publish(thread);
  }
  void write_flag(u32 thread, u32 flag, bool releases) {
    merge(flags_[flag], releases ? publish(thread) : fenced_[thread]);
  }
  void read_flag(u32 thread, u32 flag, bool acquires) {
    merge(acquires ? now_[thread] : observed_[thread], flags_[flag]);
  }

 private:
  using vector = std::array<u32, threads>;

  static void merge(vector& into, const vector& other) {
    std::ranges::transform(into, other, into.begin(), [](u32 a, u32 b) { return std::max(a, b); });
  }

  vector publish(u32 thread) {
    const vector before = now_[thread];
    ++now_[thread][thread];
    return before;
  }

  std::vector<vector> now_{threads};
  std::vector<vector> fenced_{threads};
  std::vector<vector> observed_{threads};
  std::map<u32, vector> flags_;
  std::vector<std::pair<access, u32>> history_;
};

// One block's shadow, driven as the hooks drive it.
class machine {
 public:
  explicit machine(bool with_handoffs)
      : memory_(shadow::bytes(4 * words, warps) / sizeof(line) + 1), with_handoffs_(with_handoffs) {
    block().end = 4 * words;
    block().warps = warps;
    block().kernel_flags = has_ticks;
    for (u32 thread = 0; thread < threads; ++thread) time(thread).own() = clock_at(1);
  }

  clocks time(u32 thread) { return block().clocks_of(thread); }

  // Unless `keeps`, it leaves no trace.
  visit step(const access& one, u32 site, bool keeps = true, u32 unchanged = 0) {
    const clocks own = time(one.thread);
    const arrival incoming{visit::of(one.thread, own.own().tick, site, one.kind, one.bytes),
                           unchanged};
    outcome result{{block().cells()[one.word]}, {0}};
    if (one.kind != write &&
        adds_nothing(result.next, incoming.now, own.own().interval, with_handoffs_))
      return {0};
    std::array<visit, crowd_size> copy{};
    std::copy_n(block().list_of(one.word), crowd_size, copy.begin());
    if (!step_alone(result.next, incoming, own.own())) {
      result = crowd(result.next, own.own().interval,
                     keeps ? block().list_of(one.word) : copy.data(), crowd_size)
                   .step(result.next, incoming, own);
    }
    if (keeps) block().cells()[one.word] = result.next.bits;
    return result.rival;
  }

  void block_barrier(const team& live) {
    for (const u32 thread : live) time(thread).pass_block_barrier();
    const u32 interval = time(live[0]).own().interval;
    for (u32 word = 0; interval % cell::sweep_period == 0 && word < words; ++word) {
      block().cells()[word] = cell{block().cells()[word]}.swept(interval).bits;
    }
  }

  void warp_barrier(const team& live, u32 mask) {
    std::map<u32, lesson> lessons;
    for (const u32 thread : live) lessons[thread] = time(thread).learn_from(mask);
    for (const u32 thread : live) time(thread).pass_warp_barrier(mask, lessons[thread]);
  }

 private:
  struct alignas(shadow) line {
    std::array<char, alignof(shadow)> bytes;
  };

  shadow& block() {
    return *reinterpret_cast<shadow*>(&memory_[shadow::lead(warps) / sizeof(line)]);
  }

  std::vector<line> memory_;
  bool with_handoffs_;
};

struct features {
  u32 lanes;  // of each warp, that do anything
  bool parts_of_words = false;
  bool parts_of_warps = false;
  bool handoffs = false;
};

struct tally {
  int races = 0;
  int missed = 0;
  int invented = 0;
};

// A racing access is tried and then left out, so that the trace goes on.
class trace {
 public:
  trace(const features& uses, u32 seed) : uses_(uses), engine_(seed), machine_(uses.handoffs) {
    for (u32 thread = 0; thread < threads; ++thread) {
      if (thread % lanes_per_warp < uses.lanes) everyone_.push_back(thread);
    }
    live_ = everyone_;
  }

  void run(tally& count) {
    const u32 accesses_in_100 = 40 + below(58);
    for (int step = 0; step < 600; ++step) {
      if (below(100) < accesses_in_100) {
        try_access(count);
      } else {
        synchronise();
      }
    }
  }

 private:
  u32 below(std::size_t limit) { return engine_() % limit; }
  u32 anyone() { return live_[below(live_.size())]; }

  static team those_of(team all, u32 warp_mask, u32 lane_mask = all_lanes) {
    std::erase_if(all, [&](u32 each) {
      return !has_bit(warp_mask, each / 32) || !has_bit(lane_mask, each % 32);
    });
    return all;
  }

  void try_access(tally& count) {
    constexpr std::array<u32, 8> kinds = {read,  read,  read,        read,
                                          write, write, atomic_read, atomic_write};
    constexpr std::array<u32, 7> parts = {15, 3, 12, 1, 2, 4, 8};
    const access one{anyone(), kinds[below(8)], below(words),
                     parts[uses_.parts_of_words ? below(7) : 0]};
    const bool races = oracle_.races(one);
    const visit rival = machine_.step(one, oracle_.sites(), !races);
    count.races += races ? 1 : 0;
    count.missed += races && rival.bytes() == 0 ? 1 : 0;
    count.invented += rival.bytes() != 0 && !oracle_.races(one, rival.site()) ? 1 : 0;
    if (!races) oracle_.add(one);
  }

  // Threads that have exited count as having arrived.
  void warp_barrier(u32 warp, u32 mask) {
    const team waiting = those_of(live_, 1U << warp, mask);
    if (waiting.empty()) return;
    oracle_.barrier(those_of(everyone_, 1U << warp, mask), waiting);
    machine_.warp_barrier(waiting, mask);
  }

  void named_barrier() {
    const u32 arriving = 1 + below(15);
    const u32 waiting = arriving & engine_();
    const u32 channel = flag_channels + turn_++ % 32;
    team heard;
    for_each_bit(arriving, [&](u32 warp) {
      warp_barrier(warp, all_lanes);
      const team lanes = those_of(live_, 1U << warp);
      if (lanes.empty()) return;
      machine_.time(lanes[0]).publish(channel, 0);
      heard.insert(heard.end(), lanes.begin(), lanes.end());
    });
    oracle_.barrier(heard, those_of(live_, waiting));
    for (const u32 thread : those_of(live_, waiting)) machine_.time(thread).acquire(channel);
  }

  void synchronise() {
    const u32 thread = anyone();
    const u32 flag = below(2);
    const bool is_strong = below(2) == 0;
    const bool is_quick = below(2) == 0;
    const clocks time = machine_.time(thread);
    const u32 choice = below(uses_.handoffs ? 20 : 10);
    if (choice < 3) {
      oracle_.barrier(everyone_, live_);
      machine_.block_barrier(live_);
    } else if (choice < 9) {
      const bool is_part = uses_.parts_of_warps && choice < 7;
      warp_barrier(thread / 32, is_part ? engine_() % 0xFFFF | 1U << thread % 32 : all_lanes);
    } else if (choice == 9) {
      if (live_.size() > 2 && below(4) == 0) std::erase(live_, thread);
    } else if (choice < 12) {
      named_barrier();
    } else if (choice < 14) {
      oracle_.fence(thread);
      time.fence();
    } else if (choice < 17) {
      oracle_.write_flag(thread, flag, is_strong);
      if (is_strong && is_quick) {
        time.release<true>(time.own(), time.channel(flag), 1 + flag, false);
      } else {
        time.write_flag(flag, is_strong);
      }
    } else {
      oracle_.read_flag(thread, flag, is_strong);
      if (is_strong && is_quick) {
        time.acquire<true>(time.own(), time.channel(flag), ~0U, false);
      } else {
        time.read_flag(flag, is_strong);
      }
    }
  }

  features uses_;
  std::mt19937 engine_;
  oracle oracle_;
  machine machine_;
  team everyone_;
  team live_;
  u32 turn_ = 0;
};

tally run_traces(const features& uses) {
  tally count;
  for (u32 seed = 0; seed < 400; ++seed) trace(uses, seed).run(count);
  std::printf("%d races, %d missed\n", count.races, count.missed);
  EXPECT_GT(count.races, 10000);
  EXPECT_EQ(count.invented, 0);
  return count;
}

TEST(Horizon, PackingKeepsItOrRoundsTowardsOrder) {
  for (const u32 all : {0U, 1U, 70000U, last_tick}) {
    for (const u32 some : {0U, 2U, 32767U, 32768U, 102767U, last_tick}) {
      const horizon exact{all, some, 0b10};
      const horizon kept = packed_horizon::of(exact).unpacked();
      for (u32 tick = 0; tick < last_tick; ++tick) {
        ASSERT_EQ(kept.covers(1, tick), exact.covers(1, tick)) << all << " " << some;
        ASSERT_EQ(kept.covers(0, tick), tick < all || tick + packed_horizon::longest_lead < some);
      }
    }
  }
}

TEST(Shadow, IsExactUnderBlockAndWarpBarriers) {
  EXPECT_EQ(run_traces({.lanes = 3}).missed, 0);
  EXPECT_EQ(run_traces({.lanes = 32}).missed, 0);
}

TEST(Shadow, IsExactUnderBarriersOfPartsOfWarps) {
  EXPECT_EQ(run_traces({.lanes = 3, .parts_of_warps = true}).missed, 0);
}

// Eight visits cannot stand for all that four bytes may get, and horizons round.
TEST(Shadow, InventsNoRaceAndMissesFewWhereItIsNotExact) {
  for (const features uses :
       {features{.lanes = 4, .parts_of_words = true}, features{.lanes = 2, .handoffs = true},
        features{3, true, true, true}}) {
    const tally count = run_traces(uses);
    EXPECT_LT(count.missed, count.races / 100);
  }
}

TEST(Shadow, AVisitIsForgottenBeforeItsIntervalsNumberComesRound) {
  for (u32 start = 0; start < 130; ++start) {
    machine block(false);
    for (u32 step = 0; step < start; ++step) block.block_barrier({0, 32});
    block.step({0, write, 0, 15}, 0);
    for (u32 step = 0; step < cell::intervals; ++step) block.block_barrier({0, 32});
    ASSERT_EQ(block.step({32, write, 0, 15}, 1).bytes(), 0U) << start;
  }
}

TEST(Shadow, WritesOfOneValueRaceOnlyWithThoseWhoDidNotWriteIt) {
  machine block(false);
  for (u32 thread = 0; thread < 96; ++thread)
    ASSERT_EQ(block.step({thread, write, 0, 15}, 0, true, thread == 0 ? 0 : 15).bytes(), 0U);
  for (u32 thread = 0; thread < 96; ++thread)
    ASSERT_EQ(block.step({thread, read, 0, 15}, 1).bytes(), 0U) << thread;
  EXPECT_EQ(block.step({96, read, 0, 15}, 2, false).bytes(), 15U);
  EXPECT_EQ(block.step({5, write, 0, 15}, 3, false, 13).bytes(), 2U);
}

TEST(Unwritten, AUseIsExactAndACopyNeedsOneWrittenNeighbour) {
  const std::array<u64, 8> cells = {cell{0}.with_written(1).bits};
  const auto blamed = [&](u32 address, u32 used, u32 before) {
    const footprint word{0, read, 2, 15, used, before, 0, 0};
    return unwritten_bytes(word, address, written_among(cells.data(), address, 4), cells.data(),
                           32);
  };
  EXPECT_EQ(blamed(0, 3, 0), 2U);
  EXPECT_EQ(blamed(0, 1, 0), 0U);
  EXPECT_EQ(blamed(4, 0, 0), 15U);
  EXPECT_EQ(blamed(4, 0, 4), 0U);
  EXPECT_EQ(blamed(16, 0, 12), 15U);
}

TEST(Pool, HoldsEveryResidentBlockOfHopperWithinAGigabyte) {
  constexpr u32 shared_bytes = 228 * 1024;
  const u32 unit = unit_bytes_for({shared_bytes, 2048, 32});
  EXPECT_EQ(regions_for(132, unit), 132U);
  EXPECT_LE(u64{regions_for(1000, unit)} * pool::units_per_region * unit + sizeof(pool),
            1000000000U);
  for (u32 block_warps = 1; block_warps <= 32; ++block_warps) {
    for (u32 end = 1024; end <= shared_bytes; end += 128) {
      const u32 resident = std::min({32U, 64 / block_warps, shared_bytes / end});
      ASSERT_LE(resident * (shadow::bytes(end, block_warps) / unit + 1), pool::units_per_region);
    }
  }
}

}  // namespace
}  // namespace carve::checker
