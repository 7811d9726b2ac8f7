// For kernels that are told at their launch which fault to have, since each takes seconds to
// compile.
#pragma once

#include "cases.cuh"

namespace corpus {

constexpr int threads = 128;

__device__ __forceinline__ int warp() { return thread() / 32; }
__device__ __forceinline__ int lane() { return thread() % 32; }

inline void expect_caught_with(void (*each)(int*, int), int fault, const std::string& first_line,
                               const std::string& detail = "") {
  expect_caught(
      [=](bool has_bug) {
        const device_array<int> out(threads);
        each<<<3, threads>>>(out.data(), has_bug ? fault : ~fault);
        return is_numbered(out);
      },
      first_line, detail);
}

// In each kernel, a negative `fault` stands for the correct twin of its complement.
__device__ __forceinline__ int case_of(int fault) { return fault < 0 ? ~fault : fault; }

}  // namespace corpus
