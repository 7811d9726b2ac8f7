// The benchmark's hand-written pipelines, with no barrier of the kernel's own to stand in for one.
#include "copying.cuh"

#include <twins/cp_async.cuh>
#include <twins/tma.cuh>

namespace {

constexpr int stages = 3;

// The second run refills the stage that the first read last.
__global__ void by_cp_async(const int* in, int* out) {
  __shared__ __align__(16) int ring[stages][width];
  for (int first = 0; first < elements; first += run_steps * width) {
    bench::run_stages<stages>(
        run_steps,
        [&](int step, unsigned stage) {
          const unsigned own = 4 * threadIdx.x;
          if (own < width) bench::cp_async_16(&ring[stage][own], in + first + step * width + own);
        },
        [&](int step, unsigned stage) {
          out[first + step * width + mirrored()] = ring[stage][mirrored()];
        });
  }
}

__global__ void by_bulk_loads(const int* in, int* out) {
  __shared__ __align__(16) int ring[stages][width];
  __shared__ unsigned long long full[stages];
  bench::run_bulk_stages<stages>(
      bench::shared_address(full), sizeof ring[0], 2 * run_steps,
      [&](int step, unsigned stage, unsigned barrier) {
        bench::bulk_load(bench::shared_address(ring[stage]), in + step * width, sizeof ring[0],
                         barrier);
      },
      [&](int step, unsigned stage) { out[step * width + mirrored()] = ring[stage][mirrored()]; });
}

bool is_right() {
  return copies([](const int* in, int* out) { by_cp_async<<<1, width>>>(in, out); }) &&
         copies([](const int* in, int* out) { by_bulk_loads<<<1, width>>>(in, out); });
}

}  // namespace

int main(int count, char** words) { return run_mutant(count, words, is_right); }
