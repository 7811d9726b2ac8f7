// Row 19, and the other ways to misuse a peer's memory. Each cluster is two blocks.
#include "cluster.cuh"

namespace corpus {
namespace {

constexpr int threads = 64;
constexpr int blocks = 4;

#define IN_PAIRS __cluster_dims__(2, 1, 1)

void expect_caught_in_pairs(kernel fixed, kernel bug, const std::string& first_line,
                            const std::string& detail = "", terms given = {}) {
  expect_caught(
      [=](bool has_bug) { return numbers_threads(has_bug ? bug : fixed, threads, 0, blocks); },
      first_line, detail, given);
}

__device__ __forceinline__ int* in_peer(int* own) {
  return cluster::map_shared_rank(own, 1 - rank());
}

template <bool Bug>
__global__ void IN_PAIRS read_from_peer(int* out) {
  __shared__ int slots[threads];
  slots[thread()] = thread();
  cluster::sync();
  out[thread()] = in_peer(slots)[thread()];  // <-
  if (!Bug) cluster::sync();
}

TEST_F(HopperSanitize, Row19ABlockReturnsWhileItsPeerReads) {
  expect_caught_in_pairs(BOTH(read_from_peer), "race: ", "exited", {.stops = true});
}

// Each block counts in both. It may end once it has seen its peer's count, and not because of what
// its own additions return.
__global__ void IN_PAIRS count_and_return(int* out, bool bug) {
  __shared__ int total;
  if (thread() == 0) total = 0;
  cluster::sync();
  int error = 0;
  if (thread() == 0) {
    linger(rank() == 0 ? 1 : 0);
    if (atomicAdd(in_peer(&total), 1) > 1) __trap();  // <-
    error = atomicAdd(&total, 1) / 2;
    while ((!bug || rank() == 1) && atomicAdd(&total, 0) != 2) continue;
  }
  out[thread()] = thread() + error;
}

TEST_F(HopperSanitize, ABlockReturnsWithoutPollingItsPeersCount) {
  expect_caught([](bool bug) { return numbers_when_told(count_and_return, bug, threads, blocks); },
                "race: ", "exited", {.stops = true});
}

template <bool Meets, int Shift>
__global__ void IN_PAIRS write_to_peer(int* out) {
  __shared__ int slots[threads];
  if (Meets) cluster::sync();
  in_peer(slots)[thread() + Shift] = thread();  // <-
  cluster::sync();
  out[thread()] = slots[thread()];
}

TEST_F(HopperSanitize, Row19APeerMayNotHaveStarted) {
  expect_caught_in_pairs(write_to_peer<true, 0>, write_to_peer<false, 0>, "race: ", "started",
                         {.stops = true});
}

TEST_F(HopperSanitize, AWriteLeavesAPeersArray) {
  expect_caught_in_pairs(write_to_peer<true, 0>, write_to_peer<true, 1>, "out-of-bounds: ");
}

enum class meeting : char { split, block_only, arrives_early };

template <meeting How>
__global__ void IN_PAIRS exchange(int* out) {
  __shared__ int slots[threads];
  slots[thread()] = -1;
  cluster::sync();
  if (How == meeting::arrives_early) cluster::barrier_arrive();
  slots[thread()] = thread();  // <-
  if (How == meeting::split) cluster::barrier_arrive();
  __syncthreads();
  if (How != meeting::block_only) cluster::barrier_wait();
  out[thread()] = in_peer(slots)[thread()];  // <-
  cluster::sync();
}

TEST_F(HopperSanitize, ABlockBarrierOrdersNoPeer) {
  expect_caught_in_pairs(exchange<meeting::split>, exchange<meeting::block_only>, "race: ");
}

TEST_F(HopperSanitize, AWriteComesAfterItsClusterArrival) {
  expect_caught_in_pairs(exchange<meeting::split>, exchange<meeting::arrives_early>, "race: ");
}

// The first lane's many arrivals put its clock ahead of the writer's. Where a shuffle brings the
// lanes together first, the write is before the barrier's wait.
__global__ void IN_PAIRS write_behind_a_busy_lane(int* out, bool together, bool bug) {
  __shared__ int word;
  __shared__ mbarrier counted;
  if (thread() == 0) {
    INIT(&counted, 100);
    for (int each = 0; each < 9 + zero(); ++each) ARRIVE(&counted);
  }
  const int writer = together ? __shfl_sync(~0U, 5 + thread() % 32, 0) : 5;
  cluster::barrier_arrive();
  if (!together) cluster::barrier_wait();
  if (thread() == writer) word = 0;  // <-
  if (together) cluster::barrier_wait();
  if (!bug) cluster::sync();
  linger(1);
  out[thread()] = thread() + *in_peer(&word);  // <-
  cluster::sync();
}

TEST_F(HopperSanitize, AClusterBarrierDoesNotCoverASlowLanesNextWrite) {
  for (const bool together : {false, true}) {
    expect_caught(
        [=](bool bug) {
          const device_array<int> out(threads);
          write_behind_a_busy_lane<<<blocks, threads>>>(out.data(), together, bug);
          return is_numbered(out);
        },
        "race: ");
  }
}

template <bool Bug>
__global__ void IN_PAIRS signal_peer(int* out) {
  __shared__ mbarrier signal;
  cluster::sync();
  if (thread() == 0) INIT(&signal, 1);  // <-
  __syncthreads();
  if (!Bug) cluster::sync();
  if (thread() == 0) ARRIVE_IN(1 - rank(), &signal);  // <-
  WAIT_FOR_PEERS(&signal, 0);
  cluster::sync();
  out[thread()] = thread();
}

TEST_F(HopperSanitize, NoClusterBarrierFollowsAPeersInit) {
  expect_caught_in_pairs(BOTH(signal_peer), "barrier: ", "init");
}

// The peer cannot exit early, as it waits for these bytes.
template <bool Bug>
__global__ void IN_PAIRS store_async_to_peer(int* out) {
  __shared__ int slots[threads];
  __shared__ mbarrier full;
  if (thread() == 0) {
    INIT(&full, 1);
    ARRIVE_EXPECTING(&full, 4 * threads);
  }
  cluster::sync();
  const int slot = threads - 1 - thread();
  const unsigned to = address_in(1 - rank(), slots + slot);
  const unsigned barrier = address_in(Bug ? rank() : 1 - rank(), &full);
#define STORE_ASYNC "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
  asm volatile(STORE_ASYNC ::"r"(to), "r"(slot), "r"(barrier) : "memory");  // <-
  WAIT_FOR_PEERS(&full, 0);
  out[thread()] = slots[thread()];
}

TEST_F(HopperSanitize, AStoreToAPeerCountsOnItsOwnMbarrier) {
  expect_caught_in_pairs(BOTH(store_async_to_peer), "barrier: ", "its mbarrier is in block");
}

#define SEND(to, from, bytes, barrier)                                            \
  asm volatile(                                                                   \
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"    \
      " [%0], [%1], %2, [%3];" ::"r"(address_in(1 - rank(), to)),                 \
      "r"(shared_address(from)), "r"(bytes), "r"(address_in(1 - rank(), barrier)) \
      : "memory")

__global__ void IN_PAIRS copy_to_peer(int* out, int waiting_warp, bool bug) {
  __shared__ __align__(16) int sent[threads];
  __shared__ __align__(16) int received[threads];
  __shared__ mbarrier full;
  sent[thread()] = thread();
  proxy_fence();
  if (thread() == 0) INIT(&full, 1);
  cluster::sync();
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 4 * threads);
    SEND(received, sent, 4 * threads, &full);  // <-
  }
  if (thread() / 32 == waiting_warp) {
    WAIT_FOR_PEERS(&full, 0);
    for (int slot = thread() % 32; slot < threads; slot += 32) out[slot] = received[slot];
  }
  linger(1);
  if (!bug) cluster::sync();
}

TEST_F(HopperSanitize, ABlockEndsWhileItsCopyToAPeerReads) {
  for (const int waiting_warp : {1, 0}) {
    expect_caught(
        [=](bool bug) {
          const device_array<int> out(threads);
          copy_to_peer<<<blocks, threads>>>(out.data(), waiting_warp, bug);
          return is_numbered(out);
        },
        "async-copy: ", "still read");
  }
}

__global__ void IN_PAIRS arrive_by_generic_address(int* out) {
  __shared__ mbarrier sent;
  __shared__ int slots[threads];
  if (thread() == 0) INIT(&sent, rank() == 0 ? threads : 1);
  cluster::sync();
  if (rank() == 1) {
    in_peer(slots)[thread()] = thread();
    asm volatile(
        "mbarrier.arrive.release.cluster.b64 _, [%0];" ::"l"(cluster::map_shared_rank(&sent, 0))
        : "memory");
  } else {
    WAIT_FOR_PEERS(&sent, 0);
    out[thread()] = slots[thread()];
  }
  cluster::sync();
}

__global__ void IN_PAIRS count_in_first_block(int* out) {
  __shared__ int total;
  if (thread() == 0) total = 0;
  cluster::sync();
  int* first = cluster::map_shared_rank(&total, 0);
  atomicAdd(rank() == 0 ? &total : first, 1);
  cluster::sync();
  out[thread()] = thread() + *first - 2 * threads;
  cluster::sync();
}

__global__ void IN_PAIRS one_warp_returns(int* out) {
  __shared__ int slots[32];
  if (thread() >= 32) {
    out[thread()] = thread();
    return;
  }
  slots[thread()] = thread();
  cluster::sync();
  out[thread()] = in_peer(slots)[thread()];
  cluster::sync();
}

// A block's own memory needs no barrier, whichever way it is addressed.
__global__ void IN_PAIRS map_to_itself(int* out) {
  __shared__ int slots[threads];
  cluster::map_shared_rank(slots + 0, rank())[threads - 1 - thread()] = threads - 1 - thread();
  __syncthreads();
  out[thread()] = slots[thread()];
}

TEST_F(HopperSanitize, CorrectClustersAreSilent) {
  expect_all_silent(
      {arrive_by_generic_address, count_in_first_block, one_warp_returns, map_to_itself}, threads,
      blocks);
}

__global__ void IN_PAIRS race_in_cluster(int* out, unsigned which) {
  __shared__ int slots[threads];
  cluster::sync();
  in_peer(slots)[thread()] = thread();
  if (blockIdx.x / 2 == which) slots[thread()] = -1;
  cluster::sync();
  if (blockIdx.x / 2 != which) out[thread()] = slots[thread()];
}

TEST_F(HopperSanitize, ASampleTakesWholeClusters) {
  const auto run = [](unsigned which) {
    return [=] {
      setenv("CARVE_OPTIONS", "sample=1000000", 1);
      const device_array<int> out(threads);
      race_in_cluster<<<400, threads>>>(out.data(), which);
      return is_numbered(out);
    };
  };
  support::expect_silent(run(100));
  support::expect_process(run(199), 86, testing::StartsWith("carve: race: "));
}

}  // namespace
}  // namespace corpus
