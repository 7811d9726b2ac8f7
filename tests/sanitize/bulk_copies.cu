// Rows 22, 28 and 29 in their raw forms, and the other rules of bulk copies.
#include "cases.cuh"
#include "ptx.cuh"

namespace corpus {
namespace {

template <int Words>
__global__ void load_64_words(int* out, int first) {
  __shared__ __align__(16) int words[Words];
  __shared__ __align__(16) int neighbour[64];
  __shared__ mbarrier full;
  neighbour[thread()] = first;
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 256);
    BULK_LOAD(words, numbers.at + first, 256, &full);  // <-
  }
  WAIT(&full, 0);
  out[thread()] = words[thread()] - neighbour[31 - thread()];
}

TEST_F(HopperSanitize, ABulkLoadLeavesItsArray) {
  expect_caught(
      [](bool bug) {
        return numbers_when_told(bug ? load_64_words<60> : load_64_words<64>, 0, 32);
      },
      "out-of-bounds: ");
}

TEST_F(HopperSanitize, ABulkLoadsSourceIsTooShort) {
  expect_caught(load_64_words<64>, table::size - 64, table::size - 60, 32, "out-of-bounds: ");
}

TEST_F(HopperSanitize, ABulkLoadsSourceIsAtByteEight) {
  expect_caught(load_64_words<64>, 4, 2, 32, "misaligned: ");
}

struct destination {
  int tag;
  int* words;
};

__global__ void store_64_words(int* out, destination to) {
  __shared__ __align__(16) int tile[64];
  tile[thread()] = out[thread()] = thread();
  proxy_fence();
  __syncthreads();
  if (thread() != 0) return;
  BULK_STORE(to.words, tile, 256);  // <-
  wait_for_stores();
}

TEST_F(HopperSanitize, ABulkStoreRunsPastItsAllocation) {
  expect_caught(
      [](bool bug) {
        const device_array<int> out(64);
        const device_array<int> words(bug ? 60 : 64);
        store_64_words<<<1, 64>>>(out.data(), {7, words.data()});
        return is_numbered(out) && is_numbered(words);
      },
      "out-of-bounds: a bulk store reaches byte 255 of an allocation in global memory");
}

enum class store_fault : char { none, size, no_fence, no_barrier, no_wait, no_writes };

template <store_fault Fault>
__global__ void store_tile(int* out) {
  __shared__ __align__(16) int tile[64];
  if (Fault != store_fault::no_writes) tile[thread()] = thread();  // <-
  if (Fault != store_fault::no_fence) proxy_fence();
  if (Fault != store_fault::no_barrier) __syncthreads();
  if (thread() == 0) {
    BULK_STORE(out, tile, (Fault == store_fault::size ? 252 : 256) + zero());  // <-
    if (Fault == store_fault::no_wait) {
      linger(1);
    } else {
      wait_for_stores();
    }
  }
}

template <store_fault Fault>
void expect_store_caught(const std::string& first_line, terms given = {}) {
  expect_caught(store_tile<store_fault::none>, store_tile<Fault>, 64, first_line, 0, "", given);
}

TEST_F(HopperSanitize, Row22ABulkStoreOf252Bytes) {
  expect_store_caught<store_fault::size>("async-copy: ", {.stops = true});
}

TEST_F(HopperSanitize, Row28NoProxyFenceBeforeABulkStore) {
  expect_store_caught<store_fault::no_fence>("proxy-fence: ");
}

TEST_F(HopperSanitize, NoBarrierBeforeABulkStore) {
  expect_store_caught<store_fault::no_barrier>("async-copy: ");
}

TEST_F(HopperSanitize, ABulkStoreOutlivesItsBlock) {
  expect_store_caught<store_fault::no_wait>("async-copy: ");
}

TEST_F(HopperSanitize, ABulkStoresSourceIsUnwritten) {
  expect_store_caught<store_fault::no_writes>("uninitialized: ");
}

template <bool Bug>
__global__ void store_from_two_stages(int* out) {
  __shared__ __align__(16) int stages[2][32];
  for (int step = 0; step < 4 + zero(); ++step) {
    if (thread() == 0) wait_for_store_reads<Bug ? 2 : 1>();
    __syncthreads();
    if (thread() / 32 == step) stages[step % 2][thread() % 32] = thread();  // <-
    proxy_fence();
    __syncthreads();
    if (thread() == 0) BULK_STORE(out + 32 * step, stages[step % 2], 128);  // <-
  }
  if (thread() == 0) wait_for_stores();
}

TEST_F(HopperSanitize, Row29AStoresSourceIsRefilledInFlight) {
  expect_caught(BOTH(store_from_two_stages), 128, "async-copy: ");
}

template <bool Bug>
__global__ void clear_then_load(int* out) {
  __shared__ __align__(16) int words[64];
  __shared__ mbarrier full;
  words[thread()] = -1;  // <-
  if (!Bug) proxy_fence();
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 256);
    BULK_LOAD(words, numbers.at, 256, &full);  // <-
  }
  WAIT(&full, 0);
  out[thread()] = words[thread()];
}

TEST_F(HopperSanitize, NoProxyFenceBetweenAWriteAndABulkLoad) {
  expect_caught(BOTH(clear_then_load), 64, "proxy-fence: ");
}

// Each step has a barrier of its own, so a producer that runs ahead cannot hang the consumers.
template <bool Waits, bool Fences>
__global__ void refill_for_consumers(int* out) {
  __shared__ __align__(16) int stage[32];
  __shared__ mbarrier full[2];
  __shared__ mbarrier empty;
  for (mbarrier& each : full) init_for_block(&each, 1);
  init_for_block(&empty, 32);
  int error = 0;
  for (int step = 0; step < 2; ++step) {
    if (thread() == 0) {
      if (Waits && step == 1) WAIT(&empty, 0);
      ARRIVE_EXPECTING(full + step, 128);
      BULK_LOAD(stage, numbers.at + 32 * step, 128, full + step);  // <-
      WAIT(full + step, 0);
    } else if (thread() >= 32) {
      WAIT(full + step, 0);
      error |= stage[thread() - 32] - (32 * step + thread() - 32);  // <-
      if (Fences) proxy_fence();
      if (step == 0) ARRIVE(&empty);
    }
  }
  out[thread()] = thread() + error;
}

TEST_F(HopperSanitize, AProducerRefillsWithoutWaitingForItsConsumers) {
  expect_caught(refill_for_consumers<true, false>, refill_for_consumers<false, false>, 64,
                "race: ");
}

TEST_F(HopperSanitize, OnRequestNoProxyFenceBetweenAReadAndABulkLoad) {
  expect_caught(refill_for_consumers<true, true>, refill_for_consumers<true, false>, 64,
                "proxy-fence: ", 0, "", {.options = "fence_reads=1"});
}

// The copy has landed when the block ends, so that the bug cannot fault.
template <bool Bug>
__global__ void prefetch_past_the_end(int* out) {
  __shared__ __align__(16) int stage[32];
  __shared__ mbarrier full;
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 128);
    BULK_LOAD(stage, numbers.at, 128, &full);  // <-
    linger(1);
    if (!Bug) WAIT(&full, 0);
  }
  out[thread()] = thread();
}

TEST_F(HopperSanitize, ABulkLoadOutlivesItsBlock) {
  expect_caught(BOTH(prefetch_past_the_end), 64, "async-copy: ");
}

// The padding between the rows is in use meanwhile.
__global__ void load_a_row_for_each_lane(int* out) {
  __shared__ __align__(16) int rows[32][12];
  __shared__ mbarrier full;
  init_for_block(&full, 1);
  if (thread() == 0) ARRIVE_EXPECTING(&full, 32 * 32);
  __syncwarp();
  if (thread() < 32) {
    BULK_LOAD(rows[thread()], numbers.at + 8 * thread(), 32, &full);
  } else {
    rows[thread() - 32][8] = 0;
  }
  WAIT(&full, 0);
  out[thread()] = rows[thread() / 2][thread() % 2 * 4] / 4;
}

__global__ void update_in_place(int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ mbarrier full;
  init_for_block(&full, 1);
  for (int step = 0; step < 2 + zero(); ++step) {
    if (thread() == 0) {
      wait_for_store_reads<0>();
      ARRIVE_EXPECTING(&full, 128);
      BULK_LOAD(tile, numbers.at + 100 + 32 * step, 128, &full);
    }
    WAIT(&full, step % 2);
    if (thread() >= 32) tile[thread() - 32] -= 100;
    proxy_fence();
    __syncthreads();
    if (thread() == 0) BULK_STORE(out + 32 * step, tile, 128);
  }
  if (thread() == 0) wait_for_store_reads<0>();
}

// Data that stays in the async proxy needs no fence.
__global__ void pass_through(int* out) {
  __shared__ __align__(16) int tile[64];
  __shared__ mbarrier full;
  if (thread() != 0) return;
  INIT(&full, 1);
  ARRIVE_EXPECTING(&full, 256);
  BULK_LOAD(tile, numbers.at, 256, &full);
  WAIT(&full, 0);
  BULK_STORE(out, tile, 256);
  wait_for_stores();
}

__global__ void read_beside_a_store(int* out) {
  __shared__ __align__(16) int tile[32];
  if (thread() < 32) tile[thread()] = thread();
  proxy_fence();
  __syncthreads();
  if (thread() == 0) BULK_STORE(out, tile, 128);
  if (thread() >= 32) out[thread()] = 32 + tile[thread() - 32];
  if (thread() == 0) wait_for_stores();
}

TEST_F(HopperSanitize, CorrectBulkCopiesAreSilent) {
  expect_all_silent({load_a_row_for_each_lane, update_in_place, pass_through, read_beside_a_store},
                    64);
}

// The second warp reads one stage while two others of the same kilobyte are loaded.
template <bool ReadsFirst>
__global__ void load_beside_a_reader(int* out, bool bug) {
  __shared__ __align__(1024) int stages[4][32];
  __shared__ mbarrier full;
  if (thread() < 32) stages[2][thread()] = 32 + thread();
  proxy_fence();
  init_for_block(&full, 1);
  if (thread() == 0) {
    linger(ReadsFirst ? 4 : 0);
    ARRIVE_EXPECTING(&full, 256);
    BULK_LOAD(stages[0], numbers.at, 128, &full);
    linger(4);
    BULK_LOAD(stages[bug ? 2 : 1], numbers.at + 32, 128, &full);  // <-
  } else if (thread() >= 32) {
    linger(1);
    out[thread()] = stages[2][thread() - 32];  // <-
  }
  WAIT(&full, 0);
  if (thread() < 32) out[thread()] = stages[0][thread()];
}

TEST_F(HopperSanitize, ALoadHitsTheOneStageOfAPageThatIsBeingRead) {
  expect_caught(load_beside_a_reader<false>, 64, "race: ");
}

TEST_F(HopperSanitize, ALoadHitsAStageThatWasReadBeforeItsPagesFirstLoad) {
  expect_caught(load_beside_a_reader<true>, 64, "race: ");
}

// The numbers of intervals come round twice. Each row is read only once in 512 steps.
__global__ void load_for_long(int* out, bool bug) {
  __shared__ __align__(16) int rows[2][64];
  __shared__ mbarrier full;
  init_for_block(&full, 1);
  for (int step = 0; step < 1100; ++step) {
    const bool is_used = step % 512 < 2 || step == 1099;
    if (thread() == 0) {
      ARRIVE_EXPECTING(&full, is_used ? 256 : 0);
      if (is_used) BULK_LOAD(rows[step % 2], numbers.at, 256, &full);  // <-
    }
    if (!bug || step != 1099 || thread() == 0) WAIT(&full, step % 2);
    if (step == 1099) linger(1);
    if (is_used) out[thread()] = rows[step % 2][thread()];  // <-
    __syncthreads();
  }
}

TEST_F(HopperSanitize, AWaitIsMissingAfterAThousandBarriers) {
  expect_caught(load_for_long, 64, "race: ");
}

}  // namespace
}  // namespace corpus
