// Byte arithmetic that cannot wrap.
#pragma once

#include <carve/detail/config.hpp>

#include <cstdint>

namespace carve::detail {

using bytes_t = std::uint64_t;

// Every result that does not fit becomes this value and stays there.
constexpr bytes_t overflowed = UINT64_MAX;

CARVE_HOST_DEVICE constexpr bytes_t add(bytes_t a, bytes_t b) {
  return a > overflowed - b ? overflowed : a + b;
}

constexpr bytes_t multiply(bytes_t a, bytes_t b) {
  if (((a | b) >> 32) == 0) return a * b;  // spares each launch a division
  return b != 0 && a > overflowed / b ? overflowed : a * b;
}

// `alignment` is a power of two.
CARVE_HOST_DEVICE constexpr bytes_t round_up(bytes_t bytes, bytes_t alignment) {
  return add(bytes, (0 - bytes) & (alignment - 1));
}

template <class T>
CARVE_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
CARVE_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

// The largest power of two that divides `bytes`. Every power divides 0.
CARVE_HOST_DEVICE constexpr bytes_t alignment_of(bytes_t bytes) {
  return bytes == 0 ? bytes_t{1} << 63 : bytes & (0 - bytes);
}

}  // namespace carve::detail
