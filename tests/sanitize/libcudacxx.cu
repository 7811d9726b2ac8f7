// libcu++'s pipelines and barriers, and cooperative groups' copies, are silent and right. Each
// kernel reverses its input a stage at a time.
#include "cases.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>

#include <cstdio>
#include <vector>

namespace corpus {
namespace {

namespace cg = cooperative_groups;

constexpr int blocks = 3;
constexpr int threads = 128;
constexpr int steps = 8;
constexpr int stages = 3;
constexpr int size = 256;

struct alignas(16) stage {
  int values[size];
};

// A __shared__ variable may not have a constructor.
template <class T>
__device__ __forceinline__ T* shared_room() {
  __shared__ __align__(16) char bytes[sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

// Each alignment takes its own path: 16 bytes are a bulk copy where a barrier allows it, 8 and 4
// are cp.async, and the rest is copied by hand.
template <class Copy>
__device__ __forceinline__ void in_pieces(stage& to, const int* in, int step, Copy copy) {
  const auto* from = reinterpret_cast<const char*>(in + (blockIdx.x * steps + step) * size);
  const auto piece = [&](int first, auto bytes) {
    copy(reinterpret_cast<char*>(to.values) + first, from + first, bytes);
  };
  piece(0, cuda::aligned_size_t<16>(512));
  piece(512, cuda::aligned_size_t<8>(264));
  piece(776, cuda::aligned_size_t<4>(124));
  piece(900, std::size_t{61});
  piece(961, std::size_t{63});
}

template <class Group, class Completion>
__device__ __forceinline__ void load(const Group& group, stage& to, const int* in, int step,
                                     Completion& completion) {
  in_pieces(to, in, step, [&](char* start, const char* from, auto bytes) {
    cuda::memcpy_async(group, start, from, bytes, completion);
  });
}

__device__ __forceinline__ void reverse(const stage& from, int* out, int step, int rank = thread(),
                                        int team = threads) {
  for (int index = rank; index < size; index += team)
    out[(blockIdx.x * steps + step) * size + index] = from.values[size - 1 - index];
}

template <class Pipeline, class Sync>
__device__ __forceinline__ void run_unified(Pipeline& pipe, const int* in, int* out, Sync sync) {
  __shared__ stage ring[stages];
  for (int step = 0, next = 0; step < steps; ++step) {
    for (; next < steps && next < step + stages; ++next) {
      pipe.producer_acquire();
      load(cg::this_thread_block(), ring[next % stages], in, next, pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sync();
    reverse(ring[step % stages], out, step);
    sync();
    pipe.consumer_release();
  }
}

__global__ void thread_pipeline(const int* in, int* out) {
  auto pipe = cuda::make_pipeline();
  run_unified(pipe, in, out, [] { __syncthreads(); });
}

using pipeline_state = cuda::pipeline_shared_state<cuda::thread_scope_block, stages>;

__global__ void unified_pipeline(const int* in, int* out) {
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), shared_room<pipeline_state>());
  run_unified(pipe, in, out, [] {});
}

__global__ void partitioned_pipeline(const int* in, int* out) {
  constexpr int producers = 32;
  __shared__ stage ring[stages];
  const auto block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<producers>(block);
  auto pipe = cuda::make_pipeline(block, shared_room<pipeline_state>(), std::size_t{producers});
  for (int step = 0; step < steps; ++step) {
    if (thread() < producers) {
      pipe.producer_acquire();
      load(warp, ring[step % stages], in, step, pipe);
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      reverse(ring[step % stages], out, step, thread() - producers, threads - producers);
      pipe.consumer_release();
    }
  }
}

template <class Group>
__device__ __forceinline__ void copy_as(const Group& group, const int* in, int* out) {
  __shared__ stage loaded;
  for (int step = 0; step < steps; ++step) {
    in_pieces(loaded, in, step, [&](char* to, const char* from, auto bytes) {
      cg::memcpy_async(group, to, from, bytes);
    });
    cg::wait(group);
    reverse(loaded, out, step, thread(), group.size());
    group.sync();
  }
}

__global__ void block_copies(const int* in, int* out) { copy_as(cg::this_thread_block(), in, out); }

// A tile's spare lanes all copy the last element again.
__global__ void tile_copies(const int* in, int* out) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  if (warp.meta_group_rank() == 0) copy_as(warp, in, out);
}

template <class Barrier, class... Completion>
__device__ __forceinline__ Barrier& for_the_block(Barrier* room, Completion... completion) {
  if (thread() == 0) init(room, threads, completion...);
  __syncthreads();
  return *room;
}

template <class Barrier>
__device__ __forceinline__ void run_on_barrier(Barrier* room, const int* in, int* out) {
  __shared__ stage loaded;
  Barrier& barrier = for_the_block(room);
  for (int step = 0; step < steps; ++step) {
    load(cg::this_thread_block(), loaded, in, step, barrier);
    barrier.arrive_and_wait();
    reverse(loaded, out, step);
    barrier.wait(barrier.arrive());
  }
}

// Only that of block scope is an mbarrier. The others are made of atomics.
template <cuda::thread_scope Scope>
__global__ void shared_barrier(const int* in, int* out) {
  run_on_barrier(shared_room<cuda::barrier<Scope>>(), in, out);
}

using device_barrier = cuda::barrier<cuda::thread_scope_device>;
alignas(device_barrier) __device__ char global_room[blocks][sizeof(device_barrier)];

__global__ void global_barrier(const int* in, int* out) {
  run_on_barrier(reinterpret_cast<device_barrier*>(global_room[blockIdx.x]), in, out);
}

// As a local variable it hangs with no checker too: ptxas 13.0 merges its lanes' atomics into one.
__global__ void thread_barrier(const int* in, int* out) {
  using own_barrier = cuda::barrier<cuda::thread_scope_thread>;
  __shared__ stage loaded;
  own_barrier& own = (*shared_room<own_barrier[threads]>())[thread()];
  init(&own, 1);
  for (int step = 0; step < steps; ++step) {
    load(cg::this_thread_block(), loaded, in, step, own);
    own.arrive_and_wait();
    __syncthreads();
    reverse(loaded, out, step);
    __syncthreads();
  }
}

struct hand_over {
  const stage* from;
  stage* to;
  __device__ void operator()() const noexcept { *to = *from; }
};

// The last thread to arrive empties the stage, so one phase a step is enough.
__global__ void completing_barrier(const int* in, int* out) {
  __shared__ stage loaded;
  __shared__ stage kept;
  auto& barrier = for_the_block(shared_room<cuda::barrier<cuda::thread_scope_block, hand_over>>(),
                                hand_over{&loaded, &kept});
  for (int step = 0; step < steps; ++step) {
    load(cg::this_thread_block(), loaded, in, step, barrier);
    barrier.arrive_and_wait();
    reverse(kept, out, step);
  }
}

// Some threads leave after each step, and only their drop orders their reads.
__global__ void dropping_barrier(const int* in, int* out) {
  constexpr int leavers = 13;
  __shared__ stage loaded;
  auto& barrier = for_the_block(shared_room<cuda::barrier<cuda::thread_scope_block>>());
  for (int step = 0, team = threads; step < steps; ++step, team -= leavers) {
    for (int index = thread(); index < size; index += team) {
      cuda::memcpy_async(&loaded.values[index], in + (blockIdx.x * steps + step) * size + index,
                         sizeof(int), barrier);
    }
    barrier.arrive_and_wait();
    reverse(loaded, out, step, thread(), team);
    if (thread() >= team - leavers) return barrier.arrive_and_drop();
    barrier.arrive_and_wait();
  }
}

using reverser = void (*)(const int*, int*);

bool reverses(reverser each) {
  auto values = support::random_values<int>(blocks * steps * size, -(1 << 29), 1 << 29);
  const device_array<int> in(values);
  const device_array<int> out(values.size());
  each<<<blocks, threads>>>(in.data(), out.data());
  check(cudaGetLastError());
  for (auto first = values.begin(); first != values.end(); first += size)
    std::reverse(first, first + size);
  return out.to_host() == values;
}

void expect_silent_and_right(const std::vector<reverser>& kernels) {
  support::expect_silent([&] {
    const auto wrong = std::ranges::find_if_not(kernels, reverses);
    if (wrong != kernels.end())
      std::fprintf(stderr, "kernel %td is wrong\n", wrong - kernels.begin());
    return wrong == kernels.end();
  });
}

TEST_F(HopperSanitize, CooperativeGroupsCopy) {
  expect_silent_and_right({block_copies, tile_copies});
}

TEST_F(HopperSanitize, LibcudacxxPipelines) {
  expect_silent_and_right({thread_pipeline, unified_pipeline, partitioned_pipeline});
}

TEST_F(HopperSanitize, LibcudacxxMbarriers) {
  expect_silent_and_right({shared_barrier<cuda::thread_scope_block>, dropping_barrier});
}

TEST_F(HopperSanitize, LibcudacxxBarriersOfAtomics) {
  expect_silent_and_right({thread_barrier, shared_barrier<cuda::thread_scope_device>,
                           shared_barrier<cuda::thread_scope_system>, completing_barrier,
                           global_barrier});
}

}  // namespace
}  // namespace corpus
