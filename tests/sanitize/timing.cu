// A verdict must not depend on which thread is ahead, or on two being level.
#include "faults.cuh"
#include "ptx.cuh"

namespace corpus {
namespace {

// Two lanes hand over before their neighbours write. Whoever fences on that alone, in the issuer's
// warp or in another that fences again later, has not fenced the writes.
__global__ void fence_on_an_early_handoff(int* out, int fault) {
  __shared__ __align__(16) int staged[4];
  __shared__ mbarrier early;
  __shared__ mbarrier late;
  init_for_block(&early, 2);
  init_for_block(&late, 1);
  if (warp() == 2) {
    if (lane() % 16 == 0) ARRIVE(&early);
    if (lane() / 4 == 1) staged[lane() % 4] = 0;  // <-
    if (fault < 0) proxy_fence();
    __syncwarp();
    if (lane() == 0) ARRIVE(&late);
  } else if (warp() < 2) {
    WAIT(&early, 0);
    if (warp() == case_of(fault)) proxy_fence();
    WAIT(&late, 0);
    if (warp() == 1) proxy_fence();
    if (thread() == 0) {
      linger(1);
      BULK_STORE(zeros.at, staged, 16);  // <-
      wait_for_stores();
    }
  }
  out[thread()] = thread();
}

TEST_F(HopperSanitize, ALanesHandoffDoesNotBringItsNeighboursWritesToAFence) {
  for (const int fencer : {0, 1})
    expect_caught_with(fence_on_an_early_handoff, fencer, "proxy-fence: ");
}

enum fencer : char { writers, bystander, relay };

// Warp 2 writes a tile and hands it to warp 0, by way of thread 32 if that is to fence it. Fences
// follow that are not on the way, and are all over before the store.
__global__ void fence_beside_the_way(int* out, int fault) {
  __shared__ __align__(16) int staged[32];
  __shared__ mbarrier written;
  __shared__ mbarrier relayed;
  init_for_block(&written, 32);
  init_for_block(&relayed, 1);
  const bool is_relayed = case_of(fault) == relay;
  if (warp() == 2) {
    staged[lane()] = 0;  // <-
    if (fault < 0 && !is_relayed) proxy_fence();
    ARRIVE(&written);
  } else if (warp() == 1 && (!is_relayed || lane() == 0)) {
    WAIT(&written, 0);
    if (fault < 0 && is_relayed) proxy_fence();
    if (is_relayed) ARRIVE(&relayed);
  } else if (thread() == 0) {
    WAIT(is_relayed ? &relayed : &written, 0);
    linger(1);
    BULK_STORE(zeros.at, staged, 4 * 32);  // <-
    wait_for_stores();
  }
  const bool fences_on =
      warp() == (case_of(fault) == writers ? 2 : 1) && (!is_relayed || lane() == 0);
#pragma unroll 1
  for (int each = 0; fences_on && each < 5; ++each) proxy_fence();
  out[thread()] = thread();
}

TEST_F(HopperSanitize, LaterFencesDoNotMakeUpForAMissingOne) {
  for (const fencer by : {writers, bystander, relay})
    expect_caught_with(fence_beside_the_way, by, "proxy-fence: ");
}

enum rivals : char { two_lanes, two_warps, load_and_store };

// Two threads start copies at once, of `bytes` each. They should be of two places.
__global__ void copy_at_once(int* out, int fault) {
  __shared__ __align__(1024) int words[16 * page_words];
  __shared__ mbarrier full;
  const int who = case_of(fault) % 4;
  const int bytes = case_of(fault) / 4;
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, int{sizeof words});
    BULK_LOAD(words, zeros.at, int{sizeof words}, &full);
  }
  WAIT(&full, 0);
  if (thread() == 0) ARRIVE_EXPECTING(&full, who == load_and_store ? bytes : 2 * bytes);
  __syncthreads();
  const bool is_second = thread() == (who == two_lanes ? 19 : 32);
  int* const place = words + (is_second && fault < 0 ? bytes / 4 : 0);
  if (is_second && who == load_and_store) {
    BULK_STORE(zeros.at + 2 * table::size, place, bytes);  // <-
    wait_for_stores();
  } else if (is_second || thread() == 0) {
    BULK_LOAD(place, zeros.at, bytes, &full);  // <-
  }
  WAIT(&full, 1);
  out[thread()] = thread();
}

TEST_F(HopperSanitize, CopiesThatStartAtOnceFindEachOther) {
  for (const int bytes : {256, 4096}) {
    for (const rivals who : {two_lanes, two_warps, load_and_store})
      expect_caught_with(copy_at_once, 4 * bytes + who,
                         who == load_and_store ? "" : "race: a bulk load");
  }
}

}  // namespace
}  // namespace corpus
