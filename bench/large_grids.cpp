#include "large_grids.hpp"

#include "problems.hpp"

#include <cstdio>
#include <stdexcept>

namespace bench {
namespace {

constexpr int side = 1 << 15;
constexpr int elements = side * side;
constexpr int piece = 1 << 22;
constexpr int rounds = 11;

// The first and the last piece, which checked blocks have a part in.
std::vector<unsigned> ends_of_result(const contender& entry, const operands& data) {
  auto* const out = static_cast<unsigned*>(data.out);
  support::check(cudaMemset(out, 0, sizeof(unsigned) * elements));
  support::check(entry.launch(data));
  std::vector<unsigned> ends(std::size_t{2} * piece);
  support::check(cudaMemcpy(ends.data(), out, sizeof(unsigned) * piece, cudaMemcpyDefault));
  support::check(cudaMemcpy(&ends[piece], out + elements - piece, sizeof(unsigned) * piece,
                            cudaMemcpyDefault));
  return ends;
}

void time_kernel(const std::string& kernel, const operands& data) {
  const contender& twin = find_contender(kernel, "twin");
  const contender& ours = find_contender(kernel, "sanitize");
  if (ends_of_result(twin, data) != ends_of_result(ours, data))
    throw std::runtime_error(kernel + " differs from its twin");
  std::vector<double> twin_times;
  std::vector<double> our_times;
  for (int round = 0; round < rounds; ++round) {
    twin_times.push_back(time_once(twin, data));
    our_times.push_back(time_once(ours, data));
  }
  std::printf("ratio large/%s %.3f\n", kernel.c_str(), median(our_times) / median(twin_times));
}

}  // namespace

void time_large_grids() {
  const std::vector<float> random = support::random_floats(piece);
  const support::device_array<float> in(elements);
  const support::device_array<unsigned> out(elements);
  for (int first = 0; first < elements; first += piece)
    support::check(
        cudaMemcpy(in.data() + first, random.data(), sizeof(float) * piece, cudaMemcpyDefault));
  for (const auto& [kernel, n] : {std::pair{"reduce", elements},
                                  {"transpose", side},
                                  {"stream", elements},
                                  {"bulk_stream", elements},
                                  {"stencil", side}}) {
    if (!needs_hopper(kernel) || support::is_hopper())
      time_kernel(kernel, {in.data(), nullptr, out.data(), n});
  }
}

}  // namespace bench
