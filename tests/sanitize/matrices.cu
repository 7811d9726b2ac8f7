// ldmatrix, stmatrix and wmma, and instructions that are not modelled.
#include "cases.cuh"

#include <mma.h>

namespace corpus {
namespace {

namespace wmma = nvcuda::wmma;

template <bool Bug>
__global__ void move_matrices(int* out) {
  __shared__ __align__(16) int rows[32][4];
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(rows[thread()]));
  int a = thread();
  int b = 0;
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};" ::"r"(row), "r"(a)
               : "memory");
  __syncwarp();
  const unsigned from = row + (Bug ? 16 : 0);
#define LOAD_TWO "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
  asm volatile(LOAD_TWO : "=r"(a), "=r"(b) : "r"(from) : "memory");  // <-
  out[thread()] = (a + b) / 2;
}

TEST_F(HopperSanitize, LdmatrixReadsARowThatStmatrixDidNotWrite) {
  expect_caught(BOTH(move_matrices), 32, "uninitialized: a read takes byte 256 of rows");
}

template <int Stride, bool Waits>
__global__ void square(int* out) {
  __shared__ __align__(32) half ones[16 * 16];
  __shared__ __align__(32) float product[16 * 16];
  for (int each = thread(); each < 256; each += 64) ones[each] = __float2half(1);
  __syncthreads();
  if (thread() < 32) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0);
    wmma::load_matrix_sync(a, ones, Stride);  // <-
    wmma::load_matrix_sync(b, ones, 16);
    wmma::mma_sync(sum, a, b, sum);
    wmma::store_matrix_sync(product, sum, 16, wmma::mem_row_major);  // <-
  }
  if (Waits) __syncthreads();
  out[thread()] = thread() + static_cast<int>(product[4 * thread() + 3]) - 16;  // <-
}

TEST_F(HopperSanitize, AFragmentsStrideLeavesItsArray) {
  expect_caught(square<16, true>, square<24, true>, 64, "out-of-bounds: a read of 16 bytes at");
}

TEST_F(HopperSanitize, AFragmentIsReadByAnotherWarpTooSoon) {
  expect_caught(square<16, true>, square<16, false>, 64, "race: ");
}

__global__ void edit_tensor_map(int* out) {
  __shared__ alignas(128) int map[32];
  if (thread() < 32) map[thread()] = 0;
  __syncthreads();
  if (thread() == 0) {
    asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(map))),
                 "l"(out)
                 : "memory");
  }
  __syncthreads();
  out[thread()] = thread() + map[31];
}

TEST_F(HopperSanitize, WhatIsNotModelledIsNamedOnceAndIsNoFinding) {
  support::expect_process(
      [] { return numbers_threads(edit_tensor_map, 64) && numbers_threads(edit_tensor_map, 64); },
      0, testing::StrEq("carve note: not checked in corpus::edit_tensor_map(int*): tensormap.\n"));
}

}  // namespace
}  // namespace corpus
