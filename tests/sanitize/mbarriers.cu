// Rows 23 and 24 in their raw forms, and an mbarrier's init, arrivals, bytes and phases.
#include "cases.cuh"
#include "ptx.cuh"

#include <chrono>

namespace corpus {
namespace {

constexpr terms impatient{.options = "deadlock_seconds=0.5"};

template <bool Inits, bool Publishes>
__global__ void meet(int* out) {
  __shared__ mbarrier meeting;
  if (Inits && thread() == 0) INIT(&meeting, 64);  // <-
  if (Publishes) __syncthreads();
  ARRIVE(&meeting);  // <-
  WAIT(&meeting, 0);
  out[thread()] = thread();
}

TEST_F(HopperSanitize, AnMbarrierHasNoInit) {
  expect_caught(meet<true, true>, meet<false, true>, 64, "barrier: ", 0, "init");
}

TEST_F(HopperSanitize, NoBarrierFollowsAnMbarriersInit) {
  expect_caught(meet<true, true>, meet<true, false>, 64, "barrier: ", 0, "init");
}

struct placing {
  int offset = 8;
  int count = 1;
};

__global__ void place_by_hand(int* out, placing at) {
  __shared__ __align__(8) char bytes[16];
  const char* barrier = bytes + at.offset;
  if (thread() == 0) {
    INIT(barrier, at.count);  // <-
    ARRIVE(barrier);
  }
  out[thread()] = thread();
}

TEST_F(HopperSanitize, AnMbarrierIsAtByteFour) {
  expect_caught(place_by_hand, {}, {.offset = 4}, 32, "misaligned: ");
}

TEST_F(HopperSanitize, AnMbarriersCountIsOutOfRange) {
  expect_caught(place_by_hand, {}, {.count = 1 << 20}, 32, "barrier: ");
}

__global__ void arrive_for_warp(int* out, bool bug) {
  __shared__ mbarrier meeting;
  init_for_block(&meeting, bug ? 1 : 32);
  const unsigned address = shared_address(&meeting);
#define ARRIVE_FOR_32 "mbarrier.arrive.shared.b64 _, [%0], 32;"
  if (thread() == 0) asm volatile(ARRIVE_FOR_32 ::"r"(address) : "memory");  // <-
  if (!bug) WAIT(&meeting, 0);
  out[thread()] = thread();
}

TEST_F(HopperSanitize, AnArrivalIsLargerThanTheCount) {
  expect_caught(arrive_for_warp, 32, "barrier: ");
}

// The block barrier keeps every wait behind the arrivals.
__global__ void count_one_warp(int* out, bool bug) {
  __shared__ mbarrier meeting;
  init_for_block(&meeting, bug ? 32 : 96);
  ARRIVE(&meeting);  // <-
  __syncthreads();
  WAIT(&meeting, 0);
  out[thread()] = thread();
}

TEST_F(HopperSanitize, ThreeWarpsArriveWhereOneIsCounted) {
  expect_caught(count_one_warp, 96, "barrier: ");
}

template <bool Bug>
__global__ void swap_through_mbarrier(int* out) {
  __shared__ mbarrier written;
  __shared__ int slots[64];
  slots[thread()] = -1;
  init_for_block(&written, 64);
  if (Bug) ARRIVE(&written);
  slots[63 - thread()] = 63 - thread();  // <-
  if (!Bug) ARRIVE(&written);
  WAIT(&written, 0);
  out[thread()] = slots[thread()];  // <-
}

TEST_F(HopperSanitize, AWriteComesAfterItsArrival) {
  expect_caught(BOTH(swap_through_mbarrier), 64, "race: ");
}

enum class arrival : char { plain, with_copies, by_copies };

template <arrival How>
__global__ void copy_to_mbarrier(int* out) {
  __shared__ mbarrier full;
  __shared__ int words[64];
  init_for_block(&full, 64);
  CP_ASYNC(words + 63 - thread(), numbers.at + 63 - thread(), 4);  // <-
  const unsigned address = shared_address(&full);
  if constexpr (How == arrival::by_copies) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(address) : "memory");
  } else {
    if (How == arrival::with_copies)
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(address) : "memory");
    ARRIVE(address);
  }
  WAIT(&full, 0);
  out[thread()] = words[thread()];  // <-
}

TEST_F(HopperSanitize, APlainArrivalCoversNoCopy) {
  expect_caught(copy_to_mbarrier<arrival::with_copies>, copy_to_mbarrier<arrival::plain>, 64,
                "async-copy: ");
}

__global__ void load_1024_bytes(int* out, int expected) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int words[256];
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, expected);          // <-
    BULK_LOAD(words, numbers.at, 1024, &full);  // <-
  }
  __syncthreads();
  WAIT(&full, 0);  // <-
  out[thread()] = words[thread()];
}

TEST_F(HopperSanitize, Row23MoreBytesAreExpectedThanCopied) {
  expect_caught(
      [](bool bug) {
        using std::chrono::steady_clock;
        const auto limit = steady_clock::now() + std::chrono::seconds(5);
        try {
          return numbers_when_told(load_1024_bytes, bug ? 2048 : 1024, 64);
        } catch (const std::runtime_error&) {
          if (steady_clock::now() < limit) throw;
          std::fputs("the report took more than 5 seconds\n", stderr);
          return false;
        }
      },
      "deadlock: ", "2048 bytes expected and 1024 issued");
}

TEST_F(HopperSanitize, ACopyIsLargerThanTheBytesExpected) {
  expect_caught(load_1024_bytes, 1024, 256, 64, "barrier: ", "expects");
}

// Each copy lands before the next starts, so the bug's phase does end. Its second copy is then
// waited for in the next phase, as it would otherwise be a second finding.
__global__ void load_two_operands(int* out, bool bug) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int operands[2][32];
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, bug ? 128 : 256);
    for (int each = 0; each < 2; ++each) {
      BULK_LOAD(operands[each], numbers.at + 32 * each, 128, &full);  // <-
      linger(2);
    }
  }
  __syncthreads();
  WAIT(&full, 0);
  out[thread()] = operands[thread() / 32][thread() % 32];  // <-
  __syncthreads();
  if (bug && thread() == 0) {
    ARRIVE_EXPECTING(&full, 128);
    WAIT(&full, 1);
  }
}

TEST_F(HopperSanitize, ASecondCopysBytesAreNotExpected) {
  expect_caught(load_two_operands, 64, "race: ");
}

// A slow producer makes the stale wait pass. With a fast one it would never end.
__global__ void flip_each_step(int* out, bool bug) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int stage[32];
  init_for_block(&full, 1);
  int error = 0;
  for (int step = 0; step < 2 + zero(); ++step) {
    if (thread() == 0) {
      linger(50 * step);
      ARRIVE_EXPECTING(&full, 128);
      BULK_LOAD(stage, numbers.at + 32 * step, 128, &full);  // <-
      WAIT(&full, step % 2);
    } else if (thread() >= 32) {
      WAIT(&full, (bug ? step / 3 : step) % 2);
      error |= stage[thread() - 32] - (32 * step + thread() - 32);  // <-
    }
    __syncthreads();
  }
  out[thread()] = thread() + error;
}

TEST_F(HopperSanitize, Row24AWaitUsesARingsParity) { expect_caught(flip_each_step, 64, "race: "); }

template <bool Drops>
__global__ void return_before_meeting(int* out) {
  __shared__ mbarrier meeting;
  init_for_block(&meeting, 64);
  out[thread()] = thread();
  if (thread() >= 60) {
    const unsigned address = shared_address(&meeting);
    if (Drops) asm volatile("mbarrier.arrive_drop.shared.b64 _, [%0];" ::"r"(address) : "memory");
    return;
  }
  for (int step = 0; step < 3; ++step) {
    ARRIVE(&meeting);
    WAIT(&meeting, step % 2);  // <-
  }
}

TEST_F(HopperSanitize, ThreadsReturnWithoutArriving) {
  expect_caught(return_before_meeting<true>, return_before_meeting<false>, 64, "deadlock: ", 0,
                "60 of 64 arrivals", impatient);
}

// A new barrier's previous phase has parity 1.
__global__ void poll_empty_stage(int* out, bool bug) {
  __shared__ mbarrier empty;
  init_for_block(&empty, 32);
  const unsigned address = shared_address(&empty);
#define POLL \
  "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
  for (int done = 0; thread() == 0 && done == 0;)
    asm volatile(POLL : "=r"(done) : "r"(address), "r"(bug ? 0 : 1) : "memory");  // <-
  __syncthreads();
  out[thread()] = thread();
}

TEST_F(HopperSanitize, AProducerPollsTheWrongParityWhileOthersAreAtABarrier) {
  expect_caught(poll_empty_stage, 64, "deadlock: ", "\n  warp ", impatient);
}

__global__ void copy_before_expecting(int* out) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int words[64];
  init_for_block(&full, 1);
  if (thread() == 0) {
    BULK_LOAD(words, numbers.at, 256, &full);
    linger(1);
    ARRIVE_EXPECTING(&full, 256);
  }
  WAIT(&full, 0);
  out[thread()] = words[thread()];
}

__global__ void expect_in_pieces(int* out) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int words[64];
  init_for_block(&full, 64);
  if (thread() % 32 == 0) {
    asm volatile("mbarrier.expect_tx.shared.b64 [%0], 128;" ::"r"(shared_address(&full))
                 : "memory");
    BULK_LOAD(words + thread(), numbers.at + thread(), 128, &full);
  }
  ARRIVE(&full);
  WAIT(&full, 0);
  out[63 - thread()] = words[63 - thread()];
}

__global__ void one_waits_for_all(int* out) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int words[64];
  if (thread() == 0) {
    INIT(&full, 1);
    ARRIVE_EXPECTING(&full, 256);
    BULK_LOAD(words, numbers.at, 256, &full);
    WAIT(&full, 0);
  }
  __syncthreads();
  out[thread()] = words[thread()];
}

// In the end its bytes hold data.
__global__ void init_again(int* out) {
  __shared__ mbarrier meeting;
  for (int count = 64; count >= 32; count -= 32) {
    init_for_block(&meeting, count);
    if (thread() < count) ARRIVE(&meeting);
    WAIT(&meeting, 0);
    __syncthreads();
    if (thread() == 0)
      asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(shared_address(&meeting)) : "memory");
  }
  if (thread() == 0) meeting = 7;
  __syncthreads();
  out[thread()] = thread() + static_cast<int>(meeting) - 7;
}

__device__ __forceinline__ void meet_by_token(mbarrier* meeting) {
  asm volatile(
      "{ .reg .pred done; .reg .b64 token;\n"
      "mbarrier.arrive.shared.b64 token, [%0];\n"
      "again: mbarrier.try_wait.shared.b64 done, [%0], token;\n"
      "@!done bra again; }" ::"r"(shared_address(meeting))
      : "memory");
}

__global__ void rotate_with_tokens(int* out) {
  __shared__ mbarrier meeting;
  __shared__ int slots[64];
  init_for_block(&meeting, 64);
  int value = thread();
  for (int step = 0; step < 4 + zero(); ++step) {
    slots[thread()] = value;
    meet_by_token(&meeting);
    value = slots[(thread() + 16) % 64];
    meet_by_token(&meeting);
  }
  out[thread()] = value;
}

TEST_F(HopperSanitize, CorrectMbarriersAreSilent) {
  expect_all_silent({copy_to_mbarrier<arrival::by_copies>, copy_before_expecting, expect_in_pieces,
                     one_waits_for_all, init_again, rotate_with_tokens},
                    64);
}

__device__ __forceinline__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void produce_slowly(int* out) {
  __shared__ mbarrier full;
  __shared__ __align__(16) int words[64];
  init_for_block(&full, 1);
  if (thread() == 0) {
    for (const auto start = nanoseconds(); nanoseconds() - start < 1000000000;) linger(1);
    ARRIVE_EXPECTING(&full, 256);
    BULK_LOAD(words, numbers.at, 256, &full);
  }
  WAIT(&full, 0);
  out[thread()] = words[thread()];
}

TEST_F(HopperSanitize, AProducerSlowerThanTheLimitIsNoDeadlock) {
  support::expect_silent([] {
    setenv("CARVE_OPTIONS", impatient.options, 1);
    return numbers_threads(produce_slowly, 64);
  });
}

// The first warp takes one handoff together, the next by one lane, and the last together again.
__global__ void wait_together_and_alone(int* out, bool bug) {
  __shared__ mbarrier ready[3];
  __shared__ volatile int parts[3][32];
  if (thread() < 3) INIT(&ready[thread()], 32);
  __syncthreads();
  if (thread() >= 32) {
    for (int part = 0; part < 3; ++part) {
      parts[part][thread() - 32] = part == 1 ? thread() - 32 : 0;  // <-
      ARRIVE(&ready[part]);
    }
    out[thread()] = thread();
    return;
  }
  WAIT(&ready[0], 0);
  if (thread() == 0) WAIT(&ready[1], 0);
  int sum = parts[0][thread()];
  if (!bug) __syncwarp();
  linger(2);
  sum += parts[1][thread()];  // <-
  __syncwarp();
  WAIT(&ready[2], 0);
  out[thread()] = sum + parts[2][thread()] + parts[1][0];
}

TEST_F(HopperSanitize, OneLanesWaitIsTakenForItsWarps) {
  expect_caught(wait_together_and_alone, 64, "race: ");
}

__global__ void use_many_mbarriers(int* out) {
  constexpr int count = 160;
  __shared__ mbarrier full[count];
  __shared__ __align__(16) int quads[count][4];
  INIT(&full[thread()], 1);
  __syncthreads();
  ARRIVE_EXPECTING(&full[thread()], 16);
  BULK_LOAD(quads[thread()], numbers.at + 4 * thread(), 16, &full[thread()]);
  WAIT(&full[count - 1 - thread()], 0);
  out[thread()] = count - 1 - quads[count - 1 - thread()][0] / 4;
}

TEST_F(HopperSanitize, MoreMbarriersThanAreFollowedGiveOnlyANote) {
  support::expect_process([] { return numbers_threads(use_many_mbarriers, 160); }, 0,
                          testing::MatchesRegex("carve note: [^\n]*after the first 128[^\n]*\n"));
}

}  // namespace
}  // namespace corpus
