// carve's pipelines, in kernels that lean on every promise that they make.
#include "copying.cuh"

#include <carve/carve.cuh>

#include <cuda/ptx>

#include <stdexcept>

namespace {

using Stage = carve::buffer<int, width, 16>;

template <std::size_t Stages>
struct Scratch {
  carve::ring<Stage, Stages> stages{};
  carve::split_barriers<Stages> barriers{};
};

template <std::size_t Stages>
using Arena = carve::arena<Scratch<Stages>>;

// Another use of the ring's bytes. It has no barrier before it, and no proxy fence after.
template <std::size_t Stages>
__device__ __forceinline__ void overwrite(const carve::ring<Stage, Stages>& stages) {
  for (int stage = 0; stage < stages.size(); ++stage) {
    if (threadIdx.x < width) stages[stage][threadIdx.x] = -1;
  }
  __syncthreads();
}

__device__ __forceinline__ auto loading(const int* in, int first) {
  return [=](int step, Stage stage, auto loader) {
    loader.copy_zfill(stage, carve::global<16>(in, ragged_elements).from((first + step) * width));
  };
}

__device__ __forceinline__ auto reading(int* out, int first) {
  return
      [=](int step, Stage stage) { out[(first + step) * width + mirrored()] = stage[mirrored()]; };
}

template <class Pipeline, class Ring>
__device__ __forceinline__ void run_twice(Pipeline& pipe, const Ring& stages, const int* in,
                                          int* out) {
#pragma unroll 1
  for (int first = 0; first < 2 * run_steps; first += run_steps) {
    pipe.run(run_steps, loading(in, first), reading(out, first));
    overwrite(stages);
  }
}

template <std::size_t Stages>
__global__ void by_cp_async(Arena<Stages> arena, const int* in, int* out) {
  auto smem = arena.open();
  carve::pipeline pipe(smem.stages);
  run_twice(pipe, smem.stages, in, out);
}

template <std::size_t Stages>
__global__ void in_step(Arena<Stages> arena, const int* in, int* out) {
  auto smem = arena.open();
  carve::bulk_pipeline pipe(smem.stages, smem.barriers.full);
  run_twice(pipe, smem.stages, in, out);
}

template <class Use>
__device__ __forceinline__ void run_split(const Scratch<3>& smem, const int* in, Use use) {
  overwrite(smem.stages);
  carve::split_pipeline pipe(smem.stages, smem.barriers, width / 32);
  if (threadIdx.x < width) {
    pipe.consume(2 * run_steps, use);
  } else {
    pipe.produce(2 * run_steps, loading(in, 0));
  }
}

__global__ void split(Arena<3> arena, const int* in, int* out) {
  auto smem = arena.open();
  run_split(smem, in, reading(out, 0));
}

// Reads each stage as wgmma would: through the async proxy, with no fence of its own.
__global__ void split_and_forward(Arena<3> arena, const int* in, int* out) {
  auto smem = arena.open();
  run_split(smem, in, [&](int step, Stage stage) {
    if (threadIdx.x != 0) return;
    cuda::ptx::cp_async_bulk(cuda::ptx::space_global, cuda::ptx::space_shared, out + step * width,
                             stage.data(), std::uint32_t{width * sizeof(int)});
    cuda::ptx::cp_async_bulk_commit_group();
    cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<0>{});
  });
}

template <std::size_t Stages>
__global__ void stored(Arena<Stages> arena, const int* in, int* out) {
  auto smem = arena.open();
  {
    carve::store_pipeline stores(smem.stages);
#pragma unroll 1
    for (int first = 0; first < elements; first += width) {
      if (first == run_steps * width) {
        stores.drain();
        overwrite(smem.stages);
      }
      stores.push([&](Stage stage) { stage[mirrored()] = in[first + mirrored()]; },
                  [&](Stage stage, auto storer) {
                    storer.copy(carve::global<16>(out + first, width), stage);
                  });
    }
  }
  overwrite(smem.stages);
}

__global__ void stored_singly(Arena<1> arena, const int* in, int* out) {
  auto smem = arena.open();
  const Stage stage = smem.stages[0];
#pragma unroll 1
  for (int first = 0; first < elements; first += width) {
    stage[mirrored()] = in[first + mirrored()];
    carve::bulk_store(carve::whole_block{}, carve::global<16>(out + first, width), stage);
  }
}

template <std::size_t Stages>
bool works(void (*kernel)(Arena<Stages>, const int*, int*), int threads = width) {
  return copies([=](const int* in, int* out) {
    const carve::status status = carve::launch(kernel, {1, threads}, Scratch<Stages>{}, in, out);
    if (status != cudaSuccess) throw std::runtime_error(status.message());
  });
}

// One stage takes its own path through each pipeline.
bool is_right() {
  return works(by_cp_async<1>) && works(by_cp_async<3>) && works(in_step<1>) && works(in_step<3>) &&
         works(split, width + 32) && works(split_and_forward, width + 32) && works(stored<1>) &&
         works(stored<3>) && works(stored_singly);
}

}  // namespace

int main(int count, char** words) { return run_mutant(count, words, is_right); }
