// Async copies and mbarriers as one writes them by hand. What a report may name is a macro, so that
// its line is the test's, under -G too.
#pragma once

#include <cstdint>

namespace corpus {

using mbarrier = std::uint64_t;

struct alignas(128) table {
  static constexpr int size = 1024;
  int at[size];
};

constexpr table count_up() {
  table counted{};
  for (int each = 0; each < table::size; ++each) counted.at[each] = each;
  return counted;
}

// What the copies read.
[[maybe_unused]] static __device__ table numbers = count_up();

__device__ __forceinline__ unsigned shared_address(const volatile void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(const_cast<const void*>(pointer)));
}

// So that the macros take a peer's address too.
__device__ __forceinline__ unsigned shared_address(unsigned address) { return address; }

// Settles which way a bug's timing falls, and orders nothing.
__device__ __forceinline__ void linger(int milliseconds) {
#pragma unroll 1
  for (int each = 0; each < 10 * milliseconds; ++each) __nanosleep(100000);
}

#define CP_ASYNC(to, from, bytes)                                                                \
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(to)), "l"(from), \
               "n"(bytes)                                                                        \
               : "memory")

// Fills the rest of 16 bytes with zeros.
#define CP_ASYNC_PART(to, from, source_bytes)                                             \
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), \
               "l"(from), "r"(source_bytes)                                               \
               : "memory")

__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int Pending>
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

__device__ __forceinline__ void wait_for_all_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

#define INIT(barrier, count)                                                                   \
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(count) \
               : "memory")

#define ARRIVE(barrier) \
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory")

#define ARRIVE_EXPECTING(barrier, bytes)                                                           \
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), \
               "r"(bytes)                                                                          \
               : "memory")

#define WAIT_IN(scope, barrier, parity)                     \
  asm volatile(                                             \
      "{ .reg .pred done;\n"                                \
      "again: mbarrier.try_wait.parity" scope               \
      ".shared.b64 done, [%0], %1;\n"                       \
      "@!done bra again; }" ::"r"(shared_address(barrier)), \
      "r"(parity)                                           \
      : "memory")

#define WAIT(barrier, parity) WAIT_IN("", barrier, parity)
#define WAIT_FOR_PEERS(barrier, parity) WAIT_IN(".acquire.cluster", barrier, parity)

#define BULK_LOAD(to, from, bytes, barrier)                               \
  asm volatile(                                                           \
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes" \
      " [%0], [%1], %2, [%3];" ::"r"(shared_address(to)),                 \
      "l"(from), "r"(bytes), "r"(shared_address(barrier))                 \
      : "memory")

// Commits it too.
#define BULK_STORE(to, from, bytes)                                   \
  asm volatile(                                                       \
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n" \
      "cp.async.bulk.commit_group;" ::"l"(to),                        \
      "r"(shared_address(from)), "r"(bytes)                           \
      : "memory")

template <int Pending>
__device__ __forceinline__ void wait_for_store_reads() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

__device__ __forceinline__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ __forceinline__ void proxy_fence() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ __forceinline__ void init_for_block(mbarrier* barrier, int count) {
  if (threadIdx.x == 0) INIT(barrier, count);
  __syncthreads();
}

}  // namespace corpus
