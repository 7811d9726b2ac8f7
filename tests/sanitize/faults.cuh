// For kernels that are told at their launch which of several faults to have.
#pragma once

#include "cases.cuh"

namespace corpus {

constexpr int threads = 128;
constexpr int page_words = 256;

struct alignas(128) long_table {
  int at[22 * page_words];
};
[[maybe_unused]] static __device__ long_table zeros;

__device__ __forceinline__ int warp() { return thread() / 32; }
__device__ __forceinline__ int lane() { return thread() % 32; }

inline void expect_caught_with(void (*each)(int*, int), int fault, const std::string& first_line,
                               const std::string& detail = "") {
  expect_caught(each, ~fault, fault, threads, first_line, detail);
}

// In each kernel, a negative `fault` stands for the correct twin of its complement.
__device__ __forceinline__ int case_of(int fault) { return fault < 0 ? ~fault : fault; }

}  // namespace corpus
