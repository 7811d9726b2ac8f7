// The job of the small kernels: one block copies an array through shared memory, in two runs.
#pragma once

#include "driver.cuh"

#include <algorithm>

constexpr int width = 64;  // of a stage, with a thread for each element
constexpr int run_steps = 7;
constexpr int elements = 2 * run_steps * width;
constexpr int ragged_elements = elements - 3;  // zeros follow

// The element that this thread handles is not one that it copies.
__device__ __forceinline__ int mirrored() { return width - 1 - static_cast<int>(threadIdx.x); }

// `launch(in, out)` starts the kernel.
template <class Launch>
bool copies(Launch launch) {
  std::vector<int> values = support::random_values<int>(elements, 1000, 1000000);
  std::fill(values.begin() + ragged_elements, values.end(), 0);
  const device_array<int> in(values);
  const device_array<int> out(elements);
  launch(in.data(), out.data());
  check(cudaGetLastError());
  return out.to_host() == values;
}
