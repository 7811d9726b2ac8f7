// What each program of tools/mutants starts with. Its argument is the number of the statement to
// leave out, or 0. It prints nothing if its results are right.
#pragma once

#include <device.hpp>

#include <cstdio>
#include <exception>
#include <string>

// The mutated sources test it.
static __constant__ int mutant;

using support::check;
using support::device_array;

inline int run_mutant(int count, char** words, bool (*is_right)()) try {
  if (!support::has_gpu() || !support::is_hopper()) {
    std::puts("it needs an sm_90 GPU");
    return 77;
  }
  const int chosen = count > 1 ? std::stoi(words[1]) : 0;
  check(cudaMemcpyToSymbol(mutant, &chosen, sizeof chosen));
  if (is_right()) return 0;
  std::puts("the result is wrong");
  return 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
