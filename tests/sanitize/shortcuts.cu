// The checker's quick paths must find what its full ones do.
#include "faults.cuh"
#include "ptx.cuh"

namespace corpus {
namespace {

// Fills `words` with the first numbers, again and again.
__device__ __forceinline__ void load(int* words, int count, mbarrier* full) {
  init_for_block(full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(full, 4 * count);
    BULK_LOAD(words, numbers.at, 4 * count, full);
  }
  WAIT(full, 0);
}

// Warp 1 reads from word 37 up, from 200 down, in pairs from 512, and in halves from 800. Each of
// its reads from 900 on takes the slot of the one before.
__global__ void overwrite_what_a_warp_read(int* out, int fault) {
  __shared__ __align__(16) int words[table::size];
  __shared__ mbarrier full;
  load(words, table::size, &full);
  int wrong = 0;
  if (warp() == 1) {
    wrong |= words[37 + lane()] - (37 + lane());                               // <-
    wrong |= words[200 - lane()] - (200 - lane());                             // <-
    wrong |= reinterpret_cast<long long*>(words)[256 + lane()] == -1 ? 1 : 0;  // <-
    wrong |= reinterpret_cast<short*>(words)[1600 + lane()] == -1 ? 1 : 0;     // <-
    for (int start = 900; start < 912 + zero(); start += 4)
      wrong |= words[start + lane()] >> 20;  // <-
  }
  linger(warp() == 2 ? 1 : 0);
  if (fault < 0) __syncthreads();
  // Words beside theirs are free.
  if (thread() == 64) words[36] = words[69] = words[168] = words[201] = words[576] = words[816] = 0;
  if (thread() == 64) words[case_of(fault)] = 0;  // <-
  out[thread()] = thread() + wrong;
}

TEST_F(HopperSanitize, AWriteFindsTheLaneOfAReadSideBySide) {
  for (const auto& [word, reader] : std::vector<std::pair<int, int>>{
           {37, 32}, {68, 63}, {169, 63}, {199, 33}, {575, 63}, {513, 32}, {900, 32}}) {
    expect_caught_with(overwrite_what_a_warp_read, word,
                       "race: ", "thread (" + std::to_string(reader) + ",0,0)");
  }
  expect_caught_with(overwrite_what_a_warp_read, 815, "race: ");
}

// Half of the warp's lanes read each vector, and one of them then refills it.
__global__ void refill_what_lanes_shared(int* out, int fault) {
  __shared__ int4 vectors[threads];
  CP_ASYNC(&vectors[thread()], numbers.at + 4 * thread(), 16);
  wait_for_all_copies();
  __syncthreads();
  const int first = thread() / 16 * 8;
  int wrong = 0;
#pragma unroll
  for (int each = 0; each < 8; ++each) {
    const int4 four = vectors[first + each];  // <-
    wrong |= four.x + four.y + four.z + four.w - (16 * (first + each) + 6);
  }
  if (fault < 0) __syncthreads();
  if (thread() == case_of(fault)) CP_ASYNC(&vectors[first + 5], numbers.at, 16);  // <-
  wait_for_all_copies();
  out[thread()] = thread() + wrong;
}

TEST_F(HopperSanitize, LanesThatDivideARunAreAllItsReaders) {
  for (const int refiller : {0, 4, 5, 6, 31})
    expect_caught_with(refill_what_lanes_shared, refiller, "async-copy: ");
}

__device__ long_table spare;

enum intruder : char { reader, storer, writer };

// A load of twenty pages and two edges, again over itself. One word of it is still in use.
__global__ void reload_many_pages(int* out, int fault) {
  constexpr int bytes = 21 * 1024;
  __shared__ __align__(1024) int pages[22 * page_words];
  __shared__ mbarrier full;
  int* const words = pages + 96;
  const int word = case_of(fault) / 4;
  init_for_block(&full, 1);
  int wrong = 0;
  for (int round = 0; round < 2 + zero(); ++round) {
    if (thread() == 0) {
      linger(round);
      ARRIVE_EXPECTING(&full, bytes);
      BULK_LOAD(words, zeros.at, bytes, &full);  // <-
    }
    WAIT(&full, round);
    for (int each = thread(); round == 0 && each < bytes / 4; each += threads) wrong |= words[each];
    __syncthreads();
    if (round == 0 && thread() == 77) {
      if (case_of(fault) % 4 == reader) wrong |= words[word];                                // <-
      if (case_of(fault) % 4 == writer) words[word] = 0;                                     // <-
      if (case_of(fault) % 4 == storer) BULK_STORE(zeros.at + bytes / 4, words + word, 16);  // <-
      proxy_fence();
      wait_for_stores();
    }
    if (fault < 0) __syncthreads();
  }
  out[thread()] = thread() + wrong;
}

TEST_F(HopperSanitize, ALongLoadMindsEachOfItsPages) {
  for (const int word : {4, 160, 9 * page_words, 20 * page_words, 21 * page_words - 4}) {
    for (const intruder by : {reader, storer, writer})
      expect_caught_with(reload_many_pages, 4 * word + by,
                         by == storer ? "async-copy: " : "race: a bulk load");
  }
}

// Rows of 128 words go out in one store. The faulty row is written after the fence.
__global__ void store_many_pages(int* out, int fault) {
  constexpr int rows = 24;
  __shared__ __align__(1024) int pages[(rows + 1) * threads];
  int* const words = pages + 32;
#pragma unroll
  for (int row = 0; row < rows; ++row) words[row * threads + thread()] = 0;
  proxy_fence();
  __syncthreads();
  if (warp() == 2) words[case_of(fault) * threads + thread()] = 0;  // <-
  if (fault < 0) proxy_fence();
  __syncthreads();
  if (thread() == 0) {
    BULK_STORE(zeros.at, words, 4 * rows * threads);  // <-
    wait_for_stores();
  }
  out[thread()] = thread();
}

TEST_F(HopperSanitize, ALongStoreMindsEachOfItsPages) {
  for (const int row : {0, 11, 23}) expect_caught_with(store_many_pages, row, "proxy-fence: ");
}

// One lane frees the stage for its warp. That speaks for a read before the warp's barrier, and for
// the lane's own after it.
__global__ void free_stage_by_one_lane(int* out, int fault) {
  __shared__ __align__(16) int words[table::size];
  __shared__ mbarrier full;
  __shared__ mbarrier empty;
  init_for_block(&empty, 2);
  load(words, table::size, &full);
  int wrong = 0;
  if (warp() == 1) {
    wrong |= words[lane()] - lane();
    __syncwarp();
    if (lane() == 0) ARRIVE(&empty);
    if (lane() == 0 && fault == 1) wrong |= words[page_words] >> 20;  // <-
  } else if (warp() == 2) {
    __syncwarp();
    if (lane() == (fault == 2 ? 1 : 0)) wrong |= words[2 * page_words] >> 20;  // <-
    if (lane() == 0) ARRIVE(&empty);
  } else if (thread() == 0) {
    WAIT(&empty, 0);
    linger(1);
    ARRIVE_EXPECTING(&full, 4 * table::size);
    BULK_LOAD(words, numbers.at, 4 * table::size, &full);  // <-
    WAIT(&full, 1);
  }
  out[thread()] = thread() + wrong;
}

TEST_F(HopperSanitize, AnArrivalAfterAWarpBarrierSpeaksForNoLaterRead) {
  for (const int fault : {1, 2})
    expect_caught_with(free_stage_by_one_lane, fault, "race: a bulk load");
}

// Two lanes take turns, and the last to come starts the copy.
__global__ void copy_after_lanes_take_turns(int* out, int fault) {
  __shared__ __align__(1024) int words[table::size];
  __shared__ __align__(1024) int staged[4];
  __shared__ mbarrier full;
  load(words, table::size, &full);
  __syncthreads();
  const bool is_storing = case_of(fault) % 4 == storer;
  const int neighbour = case_of(fault) / 4;
  int wrong = 0;
#pragma unroll 1
  for (int turn = 0; turn < 2 + zero(); ++turn) {
    const int* const first = words + turn * zero();
    if (!is_storing && thread() == (1 - turn) * neighbour) wrong |= first[0] + first[8] - 8;  // <-
    if (is_storing && thread() == turn * neighbour) staged[turn] = 0;                         // <-
  }
  if (fault < 0) proxy_fence();
  if (fault < 0) __syncwarp();
  if (thread() == 0 && is_storing) {
    proxy_fence();
    BULK_STORE(zeros.at, staged, 16);  // <-
    wait_for_stores();
  } else if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 4 * table::size);
    BULK_LOAD(words, numbers.at, 4 * table::size, &full);  // <-
    WAIT(&full, 1);
  }
  out[thread()] = thread() + wrong;
}

TEST_F(HopperSanitize, ALaneDoesNotHideItsNeighbourFromItsOwnCopy) {
  for (const int neighbour : {1, 2, 3, 30}) {
    expect_caught_with(copy_after_lanes_take_turns, 4 * neighbour + reader, "race: a bulk load");
    expect_caught_with(copy_after_lanes_take_turns, 4 * neighbour + storer,
                       "async-copy: a bulk store");
  }
}

// A page has a load in its first line. Each warp writes a line after that, and three go out.
__global__ void store_beside_a_load(int* out, int fault) {
  __shared__ __align__(1024) int words[page_words];
  __shared__ mbarrier full;
  load(words, 32, &full);
  linger(warp() == 3 ? 1 : 0);
  words[32 + thread()] = 0;  // <-
  if (warp() != fault) proxy_fence();
  __syncthreads();
  if (thread() == 0) {
    BULK_STORE(zeros.at, words + 32, 4 * 96);  // <-
    wait_for_stores();
  }
  out[thread()] = thread();
}

TEST_F(HopperSanitize, AStoreMindsEachLineOfAPageThatALoadShares) {
  for (const int unfenced : {0, 1, 2})
    expect_caught_with(store_beside_a_load, unfenced, "proxy-fence: ");
}

// A store that is over says nothing of a load that came after it, of one page or of several.
__global__ void load_twice_after_a_store(int* out, int fault) {
  constexpr int bytes = 4 * 1024;
  __shared__ __align__(1024) int words[bytes / 4];
  __shared__ mbarrier full[3];
  init_for_block(&full[1], 1);
  init_for_block(&full[2], 1);
  load(words, bytes / 4, &full[0]);
  __syncthreads();
  if (thread() == 0) {
    BULK_STORE(spare.at, words, bytes);
    wait_for_stores();
    ARRIVE_EXPECTING(&full[1], 1024 * case_of(fault));
    BULK_LOAD(words, zeros.at, 1024 * case_of(fault), &full[1]);  // <-
    if (fault < 0) WAIT(&full[1], 0);
    ARRIVE_EXPECTING(&full[2], bytes);
    BULK_LOAD(words, zeros.at, bytes, &full[2]);  // <-
    WAIT(&full[1], 0);
    WAIT(&full[2], 0);
  }
  out[thread()] = thread();
}

TEST_F(HopperSanitize, AnOldReaderDoesNotVouchForANewLoad) {
  for (const int pages : {1, 4})
    expect_caught_with(load_twice_after_a_store, pages, "race: a bulk load");
}

// Both warps write one value over copied words, and each reads its own. A third has written
// nothing.
__global__ void read_overwritten_copy(int* out, int fault) {
  __shared__ __align__(16) int words[table::size];
  __shared__ mbarrier full;
  load(words, table::size, &full);
  volatile int* const shared = words;
  linger(warp());
  if (warp() < 2) shared[lane()] = 7;  // <-
  int wrong = 0;
  if (warp() < (fault < 0 ? 2 : 3)) wrong = words[lane() + zero()] - 7;  // <-
  out[thread()] = thread() + wrong;
}

TEST_F(HopperSanitize, CopiedBytesThatAreOverwrittenRaceAsPlainOnesDo) {
  expect_caught_with(read_overwritten_copy, 0, "race: ");
}

}  // namespace
}  // namespace corpus
