// The benchmark's hand-written wgmma GEMM, on the smallest matrix that it takes.
#include "driver.cuh"

#include <twins/wgmma.cu>

namespace {

using bench::bf16;

constexpr int side = 2048;
constexpr int blocks = 64;  // two tiles each, so that a tile's last stage is used again

CUtensorMap map_of(const device_array<bf16>& matrix, int rows) {
  return bench::map_square(matrix.data(), CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, sizeof(bf16), side,
                           rows, 64, CU_TENSOR_MAP_SWIZZLE_128B);
}

// Checks one result in every row and every column.
bool is_right() {
  const auto a = support::random_values<float>(side * side, -1, 1, 1);
  const auto b = support::random_values<float>(side * side, -1, 1, 2);
  const device_array<bf16> left(std::vector<bf16>(a.begin(), a.end()));
  const device_array<bf16> right(std::vector<bf16>(b.begin(), b.end()));
  const device_array<bf16> out(a.size());
  check(cudaFuncSetAttribute(bench::wgmma, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             bench::total_bytes));
  bench::wgmma<<<blocks, bench::wgmma_threads, bench::total_bytes>>>(
      map_of(left, bench::wgmma_rows), map_of(right, bench::wgmma_columns),
      map_of(out, bench::piece_side), side);
  check(cudaGetLastError());

  const std::vector<bf16> results = out.to_host();
  for (int row = 0; row < side; ++row) {
    const int column = (row * 1237 + 5) % side;
    float sum = 0;
    for (int k = 0; k < side; ++k) sum += a[row * side + k] * b[column * side + k];
    if (results[row * side + column] != bf16(sum)) return false;
  }
  return true;
}

}  // namespace

int main(int count, char** words) { return run_mutant(count, words, is_right); }
