// The benchmark's hand-written stencil, on the smallest matrix that it takes.
#include "driver.cuh"

#include <twins/stencil.cu>

namespace {

bool is_right() {
  constexpr int side = bench::stencil_columns * bench::stencil_steps;
  const auto values = support::random_values<float>(side * side, -1000, 1000);
  const device_array<float> in(values);
  const device_array<float> out(values.size());
  check(bench::launch({in.data(), nullptr, out.data(), side}));

  const auto at = [&](int row, int column) {
    return row < 0 || row == side || column < 0 || column == side ? 0 : values[row * side + column];
  };
  std::vector<float> expected;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      expected.push_back(at(row - 1, column) + at(row + 1, column) + at(row, column - 1) +
                         at(row, column + 1) - 4 * at(row, column));
    }
  }
  return out.to_host() == expected;
}

}  // namespace

int main(int count, char** words) { return run_mutant(count, words, is_right); }
