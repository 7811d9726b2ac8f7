// CUTLASS's GEMMs are silent under carve-nvcc, and right.
#include "gemms.hpp"

#include <hopper_test.hpp>

#include <vector>

namespace gemms {
namespace {

using support::device_array;

class Cutlass : public support::HopperTest {};

// Each ends in part of a tile, and k goes round the stages more than twice.
constexpr int m = 424;
constexpr int n = 168;
constexpr int k = 424;

std::vector<__half> as_halves(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

bool is_right(bool (*multiply)(const operands&)) {
  const auto a = support::random_values<float>(m * k, -3, 3, 1);
  const auto b = support::random_values<float>(n * k, -3, 3, 2);
  auto sums = support::random_values<float>(m * n, -100, 100, 3);
  const device_array<__half> left(as_halves(a));
  const device_array<__half> right(as_halves(b));
  const device_array<float> c(sums);
  const device_array<float> d(sums.size());
  if (!multiply({m, n, k, left.data(), right.data(), c.data(), d.data()})) return false;
  for (int cell = 0; cell < m * n; ++cell) {
    for (int step = 0; step < k; ++step)
      sums[cell] += a[cell / n * k + step] * b[cell % n * k + step];
  }
  return d.to_host() == sums;
}

void expect_silent_and_right(bool (*multiply)(const operands&)) {
  support::expect_silent([=] { return is_right(multiply); });
}

TEST_F(Cutlass, Multistage) { expect_silent_and_right(multistage); }
TEST_F(Cutlass, WarpSpecialised) { expect_silent_and_right(warp_specialised); }
TEST_F(Cutlass, WarpSpecialisedInClusters) {
  expect_silent_and_right(warp_specialised_in_clusters);
}

}  // namespace
}  // namespace gemms
