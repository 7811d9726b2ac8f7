// A wait that reports, rather than hang, when its phase cannot end.
#pragma once

#include <carve/debug/barrier_checks.cuh>
#include <carve/debug/flights.cuh>
#include <carve/debug/report.cuh>

#include <cuda/ptx>

#include <cstdint>

namespace carve::detail {

template <bool ClusterScope>
CARVE_DEVICE bool try_wait(std::uint64_t* barrier, std::uint32_t parity) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (ClusterScope) {
    return cuda::ptx::mbarrier_try_wait_parity(cuda::ptx::sem_acquire, cuda::ptx::scope_cluster,
                                               barrier, parity);
  } else {
    return cuda::ptx::mbarrier_try_wait_parity(barrier, parity);
  }
#else
  return cuda::ptx::mbarrier_test_wait_parity(barrier, parity);
#endif
}

// In units of about a millisecond.
CARVE_DEVICE std::uint32_t ticks() {
  return static_cast<std::uint32_t>(cuda::ptx::get_sreg_globaltimer() >> 20);
}

CARVE_OUT_OF_LINE stopped fail_deadlock(barrier_state barrier, std::uint32_t parity,
                                        bool short_of_bytes, source_line at) {
  const barrier_ledger* ledger = ledger_of(barrier);
  return fail_phase(
      ledger != nullptr && ledger->has_raw_users == 0
          ? "deadlock: phase {0} of {v} does not end: {1} of {2} arrivals, {3} bytes expected and "
            "{4} issued"
          : "deadlock: a phase of {v} does not end",
      short_of_bytes
          ? "the copies are smaller than the views that were expected"
          : "a thread that should arrive has returned or waits elsewhere, or the count is too high",
      barrier, parity, at);
}

// Returns when the phase has ended.
CARVE_BULKY void watch_wait(barrier_state barrier, std::uint32_t parity, source_line at) {
  const bool is_counted = is_ledger_in_use(barrier, at);
  volatile control_block* control =
      barrier.extent(0) == 0 ? nullptr : &control_of(barrier.data, barrier.origin());
  if (control != nullptr) atomicAdd(const_cast<std::uint32_t*>(&control->waiting), 1);

  const std::uint32_t limit =
      channel().deadlock_ticks == 0 ? default_deadlock_ticks : channel().deadlock_ticks;
  std::uint32_t seen = 0;
  std::uint32_t progressed = ticks();  // when this barrier last changed
  std::uint32_t hopeful = progressed;  // when some thread last ran
  while (!try_wait<false>(barrier.data, parity)) {
    const std::uint32_t now = ticks();
    if (now - progressed > 1) __nanosleep(2000);
    bool short_of_bytes = false;
    if (is_counted) {
      const phase_summary phase = fresh(&ledger_before(barrier)).current(parity);
      const std::uint32_t state = phase.arrivals + phase.expected + phase.issued;
      if (state != seen) progressed = hopeful = now;
      seen = state;
      short_of_bytes = phase.closed && phase.issued != phase.expected;
    }
    if (control == nullptr || control->waiting < control->inside - control_block::nobody_inside)
      hopeful = now;

    // Missing bytes are the cause of whatever else is stuck, so they are reported first.
    const bool for_bytes = short_of_bytes && now - progressed > limit - limit / 8;
    if (for_bytes || now - hopeful > limit || now - progressed > benefit_of_doubt * limit) {
      fail_deadlock(barrier, parity, short_of_bytes, at);
    }
    if (now - progressed > limit + limit / 8)
      note_slow_wait([&] { return about_phase(nullptr, nullptr, barrier, parity, at); });
  }
  if (control != nullptr) atomicSub(const_cast<std::uint32_t*>(&control->waiting), 1);
}

template <bool ClusterScope>
CARVE_DEVICE void wait_for_phase(const barrier_state& barrier, std::uint32_t parity,
                                 [[maybe_unused]] source_line at) {
  if constexpr (checking) {
    const bool is_counted = is_ledger_in_use(barrier, at);
    // Most waits end within a few tries, and never pay for the clock.
    for (int tries = 0; !try_wait<ClusterScope>(barrier.data, parity); ++tries) {
      if (tries >= 8) watch_wait(barrier, parity, at);
    }
    if (is_counted) ledger_before(barrier).note_wait(parity);
  } else {
    while (!try_wait<ClusterScope>(barrier.data, parity)) {
    }
  }
}

}  // namespace carve::detail
