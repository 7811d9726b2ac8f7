// Handoffs among all the blocks of a cluster, whose size is chosen at the launch.
#include "cluster.cuh"

namespace corpus {
namespace {

struct cluster_shape {
  int blocks;
  int threads = 64;
};

template <class... Arguments>
bool numbers_in_clusters(void (*each)(int*, Arguments...), cluster_shape shape,
                         Arguments... arguments) {
  const device_array<int> out(shape.threads);
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension, {}, {}};
  size.val.clusterDim = {static_cast<unsigned>(shape.blocks), 1, 1};
  const cudaLaunchConfig_t launch{2 * shape.blocks, shape.threads, 0, nullptr, &size, 1};
  check(cudaFuncSetAttribute(each, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  check(cudaLaunchKernelEx(&launch, each, out.data(), arguments...));
  return is_numbered(out);
}

__device__ __forceinline__ int last_rank() { return static_cast<int>(cluster::num_blocks()) - 1; }

// To all blocks, and to the same barrier in each.
#define MULTICAST(to, from, bytes, barrier)                                      \
  asm volatile(                                                                  \
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"        \
      ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(to)), \
      "l"(from), "r"(bytes), "r"(shared_address(barrier)),                       \
      "h"(static_cast<std::uint16_t>((2 << last_rank()) - 1))                    \
      : "memory")

// Only a block that does not issue the copies has the bug.
__global__ void refill_all(int* out, bool bug) {
  __shared__ __align__(16) int stage[32];
  __shared__ mbarrier full[2];
  __shared__ mbarrier empty;
  if (thread() == 0) {
    INIT(&empty, 32 * (last_rank() + 1));
    for (mbarrier& each : full) {
      INIT(&each, 1);
      ARRIVE_EXPECTING(&each, 128);
    }
  }
  cluster::sync();
  const bool is_early = bug && rank() == last_rank();
  int error = 0;
  for (int step = 0; step < 2; ++step) {
    if (thread() == 0 && rank() == 0) {
      if (step == 1) WAIT_FOR_PEERS(&empty, 0);
      MULTICAST(stage, numbers.at + 32 * step, 128, full + step);  // <-
    } else if (thread() >= 32) {
      WAIT(full + step, 0);
      if (step == 0 && is_early) ARRIVE_IN(0, &empty);
      error |= stage[thread() - 32] - (32 * step + thread() - 32);  // <-
      if (step == 0 && !is_early) ARRIVE_IN(0, &empty);
    }
  }
  cluster::sync();
  out[thread()] = thread() + error;
}

TEST_F(HopperSanitize, AMulticastRefillsAStageThatAPeerStillReads) {
  expect_caught([](bool bug) { return numbers_in_clusters(refill_all, {2}, bug); }, "race: ");
}

// Each is between the last block's consumer and one producer.
enum class ring_fault : char { none, early_for_first, early_for_own, first_left_out };

// Each block loads a part of each stage for all. It starts as CUTLASS's kernels do. The producer
// that is wronged comes late, when all the others have rightly heard of the read.
__global__ void run_multicast_ring(int* out, ring_fault fault) {
  __shared__ __align__(16) int stages[2][32];
  __shared__ mbarrier full[2];
  __shared__ mbarrier empty[2];
  const int size = last_rank() + 1;
  const int wronged = fault == ring_fault::early_for_own ? last_rank() : 0;
  const bool leaves_out = fault == ring_fault::first_left_out;
  if (thread() < 2) {
    INIT(full + thread(), 1);
    INIT(empty + thread(), leaves_out && rank() == wronged ? size - 1 : size);
  }
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  __syncthreads();
  asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
  int error = 0;
  for (int step = 0; step < 7 + zero(); ++step) {
    const int stage = step % 2;
    const int parity = step / 2 % 2;
    if (thread() == 0) {
      const int part = 32 / size * rank();
      linger(step == 4 && rank() == wronged ? 1 : 0);
      WAIT_FOR_PEERS(empty + stage, 1 - parity);
      ARRIVE_EXPECTING(full + stage, 128);
      const int* const from = numbers.at + 32 * step + part;
      MULTICAST(stages[stage] + part, from, 128 / size, full + stage);  // <-
    } else if (thread() >= 32) {
      const int to = thread() - 32;
      WAIT(full + stage, parity);
      const bool is_wrong = fault != ring_fault::none && (step == 2 || leaves_out) &&
                            rank() == last_rank() && to == wronged;
      if (is_wrong && !leaves_out) ARRIVE_IN(to, empty + stage);
      error |= stages[stage][to] - (32 * step + to);  // <-
      __syncwarp();
      if (to < size && !is_wrong) ARRIVE_IN(to, empty + stage);
    }
  }
  cluster::sync();
  out[thread()] = thread() + error;
}

void expect_caught_in_ring(int blocks, ring_fault fault) {
  expect_caught(
      [=](bool bug) {
        return numbers_in_clusters(run_multicast_ring, {blocks}, bug ? fault : ring_fault::none);
      },
      "race: ");
}

TEST_F(HopperSanitize, ARingsStageIsFreedForThePeerBeforeItIsRead) {
  expect_caught_in_ring(2, ring_fault::early_for_first);
}

TEST_F(HopperSanitize, AStageIsFreedTooSoonForOneBlockOfEight) {
  expect_caught_in_ring(8, ring_fault::early_for_first);
}

TEST_F(HopperSanitize, AStageIsFreedTooSoonOnlyForItsOwnBlock) {
  expect_caught_in_ring(4, ring_fault::early_for_own);
}

TEST_F(HopperSanitize, AConsumersMaskLeavesOutOneBlockOfFour) {
  expect_caught_in_ring(4, ring_fault::first_left_out);
}

__device__ __forceinline__ int acquire(const int* flag) {
  int held = 0;
  asm volatile("ld.acquire.cluster.shared::cta.b32 %0, [%1];"
               : "=r"(held)
               : "r"(shared_address(flag))
               : "memory");
  return held;
}

// The first block writes a word, and a token goes round. The last block and another warp of the
// first then read the word. Blocks in `by_flag` get the token by a flag, and others by an mbarrier.
__global__ void __launch_bounds__(1024) pass_round(int* out, unsigned by_flag, bool bug) {
  __shared__ int word;
  __shared__ int flag;
  __shared__ mbarrier token;
  if (thread() == 0) {
    word = flag = -1;
    INIT(&token, 1);
  }
  cluster::sync();
  const int next = rank() == last_rank() ? 0 : rank() + 1;
  const auto pass_on = [&] {
    if ((by_flag >> next & 1) == 0) {
      ARRIVE_IN(next, &token);
    } else {
      asm volatile("st.release.cluster.shared::cluster.b32 [%0], 0;" ::"r"(address_in(next, &flag))
                   : "memory");
    }
  };
  int error = 0;
  if (thread() == 32 && rank() == 0) {
    word = 0;  // <-
    pass_on();
  } else if (thread() == 0) {
    const bool is_early = bug && rank() == 1;
    if (is_early) pass_on();
    linger(rank() == 1 ? 0 : 1);
    if ((by_flag >> rank() & 1) == 0) {
      WAIT_FOR_PEERS(&token, 0);
    } else {
      while (acquire(&flag) != 0) continue;
    }
    if (rank() == 0 || next == 0) error = *cluster::map_shared_rank(&word, 0);  // <-
    if (rank() != 0 && !is_early) pass_on();
  }
  cluster::sync();
  out[thread()] = thread() + error;
}

TEST_F(HopperSanitize, ABlockPassesOnATokenThatItHasNotGot) {
  expect_caught([](bool bug) { return numbers_in_clusters(pass_round, {4}, 0U, bug); }, "race: ");
}

enum class messenger : char { next_block, other_warp };

// The writer arrives before it writes, so only a messenger's later arrival can tell of that. All
// blocks then read the word.
__global__ void arrive_after_hearing(int* out, messenger by, bool bug) {
  __shared__ int word;
  __shared__ mbarrier written;
  if (thread() == 0) {
    word = -1;
    INIT(&written, 1);
  }
  cluster::sync();
  const int messengers_rank = by == messenger::next_block ? 1 : 0;
  const bool is_messenger = rank() == messengers_rank && thread() == 0;
  if (is_messenger && !bug) WAIT_FOR_PEERS(&written, 0);
  cluster::barrier_arrive();
  if (rank() == 0 && thread() == 32) {
    word = 0;  // <-
    ARRIVE_IN(messengers_rank, &written);
  }
  cluster::barrier_wait();
  linger(1);
  out[thread()] = thread() + *cluster::map_shared_rank(&word, 0);  // <-
  cluster::sync();
}

TEST_F(HopperSanitize, ABlockArrivesBeforeItHasHeardFromAPeer) {
  expect_caught(
      [](bool bug) {
        return numbers_in_clusters(arrive_after_hearing, {4}, messenger::next_block, bug);
      },
      "race: ");
}

TEST_F(HopperSanitize, AWarpArrivesBeforeItHasHeardFromAnother) {
  expect_caught(
      [](bool bug) {
        return numbers_in_clusters(arrive_after_hearing, {2}, messenger::other_warp, bug);
      },
      "race: ");
}

// The first block learns from its peer that the barrier is over, and reads before its own wait.
__global__ void hear_of_a_barrier(int* out) {
  __shared__ int words[64];
  __shared__ mbarrier passed;
  init_for_block(&passed, 1);
  words[thread()] = thread();
  cluster::barrier_arrive();
  if (rank() == 0) {
    WAIT_FOR_PEERS(&passed, 0);
    out[63 - thread()] = words[63 - thread()];
  }
  cluster::barrier_wait();
  if (rank() == 1 && thread() == 0) ARRIVE_IN(0, &passed);
}

TEST_F(HopperSanitize, APeersHandoffTellsOfTheBarrierThatItPassed) {
  support::expect_silent([] { return numbers_in_clusters(hear_of_a_barrier, {2}); });
}

TEST_F(HopperSanitize, OrderPassesThroughOtherBlocks) {
  support::expect_silent([] {
    bool is_right = true;
    const cluster_shape shapes[] = {{2}, {3}, {8}, {8, 1024}, {16, 1024}};
    for (const cluster_shape shape : shapes) {
      for (const unsigned by_flag : {0U, 0x5555U, 0xAAAAU, 0xFFFFU})
        is_right &= numbers_in_clusters(pass_round, shape, by_flag, false);
    }
    return is_right;
  });
}

}  // namespace
}  // namespace corpus
