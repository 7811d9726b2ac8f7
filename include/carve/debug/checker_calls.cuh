// What a debug arena tells carve-nvcc's checker. Without it, these cost nothing.
#pragma once

#include <carve/debug/bands.cuh>
#include <carve/detail/config.hpp>

#include <cuda/ptx>

#include <cstdint>

// carve-nvcc defines them in the PTX.
extern "C" {
__device__ void carve_forget_buffers(unsigned address, unsigned bytes, unsigned rank,
                                     unsigned team);
__device__ void carve_add_buffer(unsigned address, unsigned bytes, unsigned element_bytes,
                                 unsigned origin, unsigned guard, unsigned rank, unsigned team);
__device__ void carve_close_arena();
}

namespace carve::detail {

// The release build lacks this barrier, so it must not hide a race. Returns the live threads.
CARVE_DEVICE std::uint32_t private_barrier() {
  if constexpr (sanitizing) {
    std::uint32_t live = 0;
    asm volatile(
        "{ .reg .pred all; setp.eq.u32 all, 0, 0;\n"
        ".pragma \"carve_private\"; bar.red.popc.u32 %0, 0, all; }"
        : "=r"(live)::"memory");
    return live;
  } else {
    return __syncthreads_count(1);
  }
}

CARVE_DEVICE void private_fence() {
  if constexpr (sanitizing) {
    asm volatile(".pragma \"carve_private\"; fence.acq_rel.cta;" ::: "memory");
  } else {
    __threadfence_block();
  }
}

// Whether the phase with this parity has ended. The release build does not ask, so the answer must
// order nothing.
CARVE_DEVICE bool private_test(std::uint64_t* barrier, std::uint32_t parity) {
  if constexpr (sanitizing) {
    std::uint32_t ended = 0;
    asm volatile(
        "{ .reg .pred ended; .pragma \"carve_private\";\n"
        "mbarrier.test_wait.parity.shared.b64 ended, [%1], %2; selp.u32 %0, 1, 0, ended; }"
        : "=r"(ended)
        : "r"(shared_offset(barrier)), "r"(parity)
        : "memory");
    return ended != 0;
  } else {
    return cuda::ptx::mbarrier_test_wait_parity(barrier, parity);
  }
}

// Until buffers are announced there, these bytes and all guard bands are carve's to touch.
CARVE_DEVICE void withdraw_buffers([[maybe_unused]] team workers,
                                   [[maybe_unused]] const void* begin,
                                   [[maybe_unused]] std::uint32_t bytes) {
  if constexpr (sanitizing) {
    carve_forget_buffers(shared_offset(begin), bytes, workers.rank, workers.size);
    private_barrier();
  }
}

struct buffer_announcer {
  team workers;
  std::uint32_t guard;

  CARVE_DEVICE void leaf(const subject& view) const {
    carve_add_buffer(shared_offset(view.data), view.bytes, view.element_bytes, view.origin.bits,
                     guard, workers.rank, workers.size);
  }
  CARVE_DEVICE void barrier(const barrier_ledger&, const subject&) const {}
  CARVE_DEVICE std::size_t phase(const unsigned char&, const subject&, std::size_t) const {
    return 0;
  }
};

// After a barrier that ends carve's own writes.
template <class M>
CARVE_DEVICE void announce_buffers([[maybe_unused]] team workers, [[maybe_unused]] M& views,
                                   [[maybe_unused]] std::uint32_t guard) {
  if constexpr (sanitizing) {
    buffer_announcer announcer{workers, guard};
    for_each_live_leaf(views, 0, announcer);
    private_barrier();
  }
}

CARVE_DEVICE void close_arena() {
  if constexpr (sanitizing) carve_close_arena();
}

}  // namespace carve::detail
