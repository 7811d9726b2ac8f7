// wgmma's shared operands. Each product is 64 by 8 by 16 and of ones, so every sum is 16.
#include "cases.cuh"
#include "ptx.cuh"

namespace corpus {
namespace {

constexpr int warpgroup = 128;
constexpr unsigned two_ones = 0x3C003C00;  // as halves
constexpr int a_words = 64 * 16 / 2;
constexpr int b_words = 8 * 16 / 2;

// All in bytes. The defaults are those of a dense K-major operand with no swizzle.
__device__ __forceinline__ std::uint64_t describe(const void* start, std::uint64_t leading = 128,
                                                  std::uint64_t stride = 256, int swizzle = 0) {
  const std::uint64_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
  return mode << 62 | stride / 16 << 32 | leading / 16 << 16 |
         (shared_address(start) & 0x3FFFF) / 16;
}

#define SUMS(sums) "+f"((sums)[0]), "+f"((sums)[1]), "+f"((sums)[2]), "+f"((sums)[3])

#define MULTIPLY(sums, a, b, transposed)                  \
  asm volatile(                                           \
      "wgmma.fence.sync.aligned;\n"                       \
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16" \
      " {%0, %1, %2, %3}, %4, %5, 1, 1, 1, %6, %6;\n"     \
      "wgmma.commit_group.sync.aligned;"                  \
      : SUMS(sums)                                        \
      : "l"(a), "l"(b), "n"(transposed)                   \
      : "memory")

template <int Pending = 0>
__device__ __forceinline__ void wait_for_products(float (&sums)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned %4;" : SUMS(sums) : "n"(Pending) : "memory");
}

__device__ __forceinline__ void fill(unsigned* words, int count, unsigned value = two_ones) {
  for (int word = thread(); word < count; word += warpgroup) words[word] = value;  // <-
}

__device__ __forceinline__ void publish() {
  proxy_fence();
  __syncthreads();
}

__device__ __forceinline__ int numbered_if_16(const float (&sums)[4]) {
  return sums[0] == 16 && sums[1] == 16 && sums[2] == 16 && sums[3] == 16 ? thread() : -1;
}

enum class fault : char { none, no_fence, no_barrier, stride, unwritten };

template <fault Fault>
__global__ void multiply_once(int* out) {
  __shared__ __align__(128) unsigned a[a_words];
  __shared__ __align__(128) unsigned b[b_words];
  fill(a, a_words, 0);
  if (Fault != fault::unwritten) fill(b, b_words);
  publish();
  fill(a, a_words);
  if (Fault != fault::no_fence) proxy_fence();
  if (Fault != fault::no_barrier) __syncthreads();
  float sums[4] = {};
  MULTIPLY(sums, describe(a, 128, Fault == fault::stride ? 272 : 256), describe(b), 0);  // <-
  wait_for_products(sums);
  out[thread()] = numbered_if_16(sums);
}

template <fault Fault>
void expect_operand_caught(const std::string& first_line) {
  expect_caught(multiply_once<fault::none>, multiply_once<Fault>, warpgroup, first_line);
}

TEST_F(HopperSanitize, NoProxyFenceBeforeWgmma) {
  expect_operand_caught<fault::no_fence>("proxy-fence: ");
}

TEST_F(HopperSanitize, NoBarrierBeforeWgmma) {
  expect_operand_caught<fault::no_barrier>("async-copy: ");
}

TEST_F(HopperSanitize, AWgmmaOperandsStrideLeavesItsArray) {
  expect_operand_caught<fault::stride>("out-of-bounds: ");
}

TEST_F(HopperSanitize, AWgmmaOperandIsUnwritten) {
  expect_operand_caught<fault::unwritten>("uninitialized: ");
}

// The older product's operand is free once at most one group is pending.
template <bool Bug>
__global__ void overwrite_older_stage(int* out) {
  __shared__ __align__(128) unsigned a[a_words];
  __shared__ __align__(128) unsigned b[2][b_words];
  fill(a, a_words);
  fill(b[0], b_words);
  fill(b[1], b_words, 0);
  publish();
  float sums[4] = {};
  MULTIPLY(sums, describe(a), describe(b[0]), 0);  // <-
  MULTIPLY(sums, describe(a), describe(b[1]), 0);
  wait_for_products<Bug ? 2 : 1>(sums);
  __syncthreads();
  fill(b[0], b_words, 0);
  wait_for_products(sums);
  out[thread()] = numbered_if_16(sums);
}

TEST_F(HopperSanitize, AWgmmaWaitAllowsOneGroupTooMany) {
  expect_caught(BOTH(overwrite_older_stage), warpgroup, "async-copy: ");
}

// A producer warp follows the warpgroup.
template <bool Bug>
__global__ void release_to_producer(int* out) {
  __shared__ __align__(128) unsigned a[a_words];
  __shared__ __align__(128) unsigned b[b_words];
  __shared__ mbarrier full;
  __shared__ mbarrier empty;
  init_for_block(&full, 1);
  init_for_block(&empty, warpgroup);
  if (thread() < warpgroup) {
    fill(a, a_words);
    fill(b, b_words);
  }
  publish();
  int result = thread();
  if (thread() < warpgroup) {
    float sums[4] = {};
    MULTIPLY(sums, describe(a), describe(b), 0);  // <-
    if (Bug) ARRIVE(&empty);
    wait_for_products(sums);
    if (!Bug) ARRIVE(&empty);
    result = numbered_if_16(sums);
  } else if (thread() == warpgroup) {
    WAIT(&empty, 0);
    ARRIVE_EXPECTING(&full, 4 * b_words);
    BULK_LOAD(b, numbers.at, 4 * b_words, &full);  // <-
    WAIT(&full, 0);
  }
  out[thread()] = result;
}

TEST_F(HopperSanitize, AStageIsReleasedBeforeItsWgmmaEnds) {
  expect_caught(BOTH(release_to_producer), warpgroup + 32, "async-copy: ");
}

// The operand is the last 32 bytes of each row. The rest is unwritten until the product is in
// flight, and is written then.
template <int Swizzle>
__global__ void multiply_last_columns(int* out) {
  constexpr int row_words = Swizzle / 4;
  __shared__ __align__(1024) unsigned a[64 * row_words];
  __shared__ __align__(128) unsigned b[b_words];
  const auto write = [&](bool operand, unsigned value) {
    for (int word = thread(); word < 64 * row_words; word += warpgroup) {
      const int swizzled = word ^ (word / 32 % (Swizzle / 16) * 4);
      if ((word % row_words >= row_words - 8) == operand) a[swizzled] = value;
    }
  };
  write(true, two_ones);
  fill(b, b_words);
  publish();
  float sums[4] = {};
  MULTIPLY(sums, describe(a + row_words - 8, 16, 8 * Swizzle, Swizzle), describe(b), 0);
  write(false, 0);
  wait_for_products(sums);
  out[thread()] = numbered_if_16(sums);
}

// The arrays are no larger than the operands. The two offsets swap roles under a swizzle.
template <int Swizzle>
__global__ void multiply_transposed(int* out) {
  __shared__ __align__(1024) unsigned a[a_words];
  __shared__ __align__(128) unsigned b[b_words];
  fill(a, a_words);
  fill(b, b_words);
  publish();
  const auto left = Swizzle == 0 ? describe(a, 1024, 128) : describe(a, 8 * Swizzle, 1024, Swizzle);
  float sums[4] = {};
  MULTIPLY(sums, left, describe(b), 1);
  wait_for_products(sums);
  out[thread()] = numbered_if_16(sums);
}

__global__ void multiply_from_registers(int* out) {
  __shared__ __align__(128) unsigned b[b_words];
  fill(b, b_words);
  publish();
  float sums[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
      " {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;\n"
      "wgmma.commit_group.sync.aligned;"
      : SUMS(sums)
      : "r"(two_ones + zero()), "l"(describe(b))
      : "memory");
  wait_for_products(sums);
  out[thread()] = numbered_if_16(sums);
}

// All lanes read the scales, and one frees the stage with no barrier but the wait.
__global__ void __launch_bounds__(2 * warpgroup, 1) free_after_wait(int* out) {
  __shared__ __align__(128) unsigned a[a_words];
  __shared__ __align__(128) unsigned b[b_words];
  __shared__ __align__(16) int scales[warpgroup];
  __shared__ mbarrier full;
  __shared__ mbarrier empty;
  init_for_block(&full, 1);
  init_for_block(&empty, warpgroup / 32);
  if (thread() < warpgroup) {
    fill(a, a_words);
    fill(b, b_words);
  }
  publish();
  int result = thread();
  if (thread() < warpgroup) {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    for (int step = 0; step < 3; ++step) {
      WAIT(&full, step % 2);
      const int error =
          *static_cast<volatile int*>(scales + thread()) - step * warpgroup - thread();
      float sums[4] = {};
      MULTIPLY(sums, describe(a), describe(b), 0);
      wait_for_products(sums);
      if (thread() % 32 == 0) ARRIVE(&empty);
      result += error + numbered_if_16(sums) - thread();
    }
  } else {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    for (int step = 0; thread() == warpgroup && step < 3; ++step) {
      WAIT(&empty, 1 - step % 2);
      ARRIVE_EXPECTING(&full, 4 * warpgroup);
      BULK_LOAD(scales, numbers.at + step * warpgroup, 4 * warpgroup, &full);
    }
  }
  out[thread()] = result;
}

TEST_F(HopperSanitize, OneLaneFreesAStageAfterAWgmmaWait) {
  expect_all_silent({free_after_wait}, 2 * warpgroup);
}

TEST_F(HopperSanitize, WgmmaOperandsOfEachLayoutAreSilent) {
  expect_all_silent({multiply_last_columns<32>, multiply_last_columns<64>,
                     multiply_last_columns<128>, multiply_transposed<0>, multiply_transposed<32>,
                     multiply_transposed<64>, multiply_transposed<128>, multiply_from_registers},
                    warpgroup);
}

}  // namespace
}  // namespace corpus
