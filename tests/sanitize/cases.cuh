// Plain CUDA kernels under carve-nvcc. Each is a template of the bug and its fixed twin, and when
// right leaves t in out[t]. The lines that a report should name end in `// <-`.
#pragma once

#include "../corpus/expectations.hpp"

#include <gpu_test.hpp>
#include <hopper_test.hpp>

#include <algorithm>
#include <initializer_list>
#include <string>

namespace corpus {

using support::check;
using support::device_array;

#ifdef BUILT_FOR_HOPPER_ALONE
class Sanitize : public support::HopperTest {};
#else
class Sanitize : public support::GpuTest {};
#endif
class HopperSanitize : public support::HopperTest {};

using kernel = void (*)(int*);

inline bool is_numbered(const device_array<int>& out) {
  int index = 0;
  return std::ranges::all_of(out.to_host(), [&](int value) { return value == index++; });
}

inline bool numbers_threads(kernel each, int threads, int bytes = 0, int blocks = 3) {
  const device_array<int> out(threads);
  each<<<blocks, threads, bytes>>>(out.data());
  check(cudaGetLastError());
  return is_numbered(out);
}

inline void expect_caught(kernel fixed, kernel bug, int threads, const std::string& first_line,
                          int bytes = 0, const std::string& detail = "", terms given = {}) {
  expect_caught(
      [=](bool has_bug) { return numbers_threads(has_bug ? bug : fixed, threads, bytes); },
      first_line, detail, given);
}

template <class Told>
bool numbers_when_told(void (*each)(int*, Told), Told told, int threads, int blocks = 3) {
  const device_array<int> out(threads);
  each<<<blocks, threads>>>(out.data(), told);
  check(cudaGetLastError());
  return is_numbered(out);
}

// The same of one kernel that is told at its launch what to do, since each takes seconds to
// compile.
template <class Told>
void expect_caught(void (*each)(int*, Told), Told right, Told wrong, int threads,
                   const std::string& first_line, const std::string& detail = "",
                   terms given = {}) {
  expect_caught([=](bool bug) { return numbers_when_told(each, bug ? wrong : right, threads); },
                first_line, detail, given);
}

inline void expect_caught(void (*both)(int*, bool), int threads, const std::string& first_line,
                          const std::string& detail = "", terms given = {}) {
  expect_caught(both, false, true, threads, first_line, detail, given);
}

// Correct kernels, all in one process.
inline void expect_all_silent(std::initializer_list<kernel> kernels, int threads, int blocks = 3) {
  support::expect_silent([=] {
    return std::ranges::all_of(
        kernels, [=](kernel each) { return numbers_threads(each, threads, 0, blocks); });
  });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): a template's name takes none
#define BOTH(name) name<false>, name<true>

__device__ __forceinline__ int thread() { return static_cast<int>(threadIdx.x); }

// Zero, though the compiler cannot know it.
__device__ __forceinline__ int zero() { return static_cast<int>(blockIdx.y); }

}  // namespace corpus
