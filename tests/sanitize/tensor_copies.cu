// Row 30 in its raw form, and the other rules of tensor copies.
#include "cases.cuh"
#include "ptx.cuh"

#include <cuda.h>

#include <cuda/ptx>

namespace corpus {
namespace {

// Of rows of 16 ints, 64 bytes. A wrong map shows in the kernel's result.
CUtensorMap map_rows(void* data, cuuint64_t rows, cuuint32_t box_rows, CUtensorMapSwizzle swizzle) {
  void* encode = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                         cudaEnableDefault));
  const cuuint64_t extents[] = {16, rows};
  const cuuint64_t stride = 64;
  const cuuint32_t box[] = {16, box_rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, data, extents, &stride, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

using tensor_kernel = void (*)(int*, CUtensorMap);

// The tensor is four rows of `numbers`.
bool loads_numbers(tensor_kernel each, int threads, cuuint32_t box_rows,
                   CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE) {
  const device_array<int> out(threads);
  void* data = nullptr;
  check(cudaGetSymbolAddress(&data, numbers));
  each<<<3, threads>>>(out.data(), map_rows(data, 4, box_rows, swizzle));
  check(cudaGetLastError());
  return is_numbered(out);
}

#define TENSOR_LOAD(to, map, row, barrier)                                                       \
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, to, &(map), \
                                  {0, row}, barrier)

template <bool Bug>
__global__ void load_two_rows(int* out, const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) int stages[2][Bug ? 16 : 32];
  __shared__ mbarrier full;
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 128);
    for (int row = 0; row < 2; ++row) TENSOR_LOAD(stages[row], map, row, &full);  // <-
  }
  WAIT(&full, 0);
  out[thread()] = stages[thread() / 16][thread() % 16];
}

TEST_F(HopperSanitize, Row30ASecondStageIsOffThe128ByteBoundary) {
  expect_caught(
      [](bool bug) {
        return loads_numbers(bug ? load_two_rows<true> : load_two_rows<false>, 32, 1);
      },
      "misaligned: ");
}

template <int Rows, bool Waits>
__global__ void load_four_rows(int* out, const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) int tile[Rows * 16];
  __shared__ mbarrier full;
  if (thread() == 0) {
    INIT(&full, 1);
    ARRIVE_EXPECTING(&full, 256);
    TENSOR_LOAD(tile, map, 0, &full);  // <-
  }
  __syncthreads();
  if (Waits) WAIT(&full, 0);
  out[thread()] = tile[Rows * 16 - 16 + thread()] - (Rows * 16 - 16);  // <-
  WAIT(&full, 0);
}

void expect_box_caught(tensor_kernel with_bug, const std::string& first_line) {
  expect_caught(
      [=](bool bug) { return loads_numbers(bug ? with_bug : load_four_rows<4, true>, 16, 4); },
      first_line);
}

TEST_F(HopperSanitize, ABoxIsLargerThanItsTile) {
  expect_box_caught(load_four_rows<3, true>, "out-of-bounds: ");
}

TEST_F(HopperSanitize, ABoxsLastRowIsReadBeforeTheWait) {
  expect_box_caught(load_four_rows<4, false>, "race: ");
}

// Before the barrier, the issuer's fence covers only its own write.
template <bool Bug>
__global__ void fence_by_issuer(int* /*out*/, const __grid_constant__ CUtensorMap map) {
  namespace ptx = cuda::ptx;
  __shared__ __align__(128) int tile[64];
  tile[thread()] = thread();  // <-
  if (Bug && thread() == 0) proxy_fence();
  __syncthreads();
  if (thread() == 0) {
    if (!Bug) proxy_fence();
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, {0, 0}, tile);  // <-
    ptx::cp_async_bulk_commit_group();
    wait_for_stores();
  }
}

TEST_F(HopperSanitize, ATensorStoresIssuerFencesBeforeTheBarrier) {
  expect_caught(
      [](bool bug) {
        const device_array<int> out(64);
        const tensor_kernel each = bug ? fence_by_issuer<true> : fence_by_issuer<false>;
        each<<<3, 64>>>(out.data(), map_rows(out.data(), 4, 4, CU_TENSOR_MAP_SWIZZLE_NONE));
        return is_numbered(out);
      },
      "proxy-fence: ");
}

// Half of the box is outside the tensor, and is filled with zeros.
__global__ void load_clipped_and_swizzled(int* out, const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(512) int tile[128];
  __shared__ mbarrier full;
  init_for_block(&full, 1);
  if (thread() == 0) {
    ARRIVE_EXPECTING(&full, 512);
    TENSOR_LOAD(tile, map, 0, &full);
  }
  WAIT(&full, 0);
  out[thread()] = tile[thread() ^ (thread() / 32 * 4)] + tile[64 + thread()];
}

TEST_F(HopperSanitize, AClippedBoxCountsWhole) {
  support::expect_silent(
      [] { return loads_numbers(load_clipped_and_swizzled, 64, 8, CU_TENSOR_MAP_SWIZZLE_64B); });
}

}  // namespace
}  // namespace corpus
