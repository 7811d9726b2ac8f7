// What debug knows of an mbarrier, whose own word is opaque.
#pragma once

#include <carve/detail/arithmetic.hpp>
#include <carve/detail/config.hpp>

#include <cstdint>

namespace carve::detail {

// The most arrivals, and the most bytes, that a phase can wait for.
constexpr std::uint32_t barrier_limit = (1U << 20) - 1;

struct phase_summary {
  std::uint32_t number;
  std::uint32_t arrivals;
  std::uint32_t expected;
  std::uint32_t issued;
  bool closed;  // all its arrivals are in
};

// Bytes are running totals, which may wrap. All zeros is a barrier before its init.
struct barrier_ledger {
  std::uint32_t count;
  std::uint32_t arrivals;  // since a phase last closed
  std::uint32_t closed;    // phases
  std::uint32_t expected;
  std::uint32_t issued;
  std::uint32_t expected_by_close[2];  // of the latest phase, and of the one before
  std::uint32_t waited_for[2];  // `expected` by the last phase of each parity that was waited for
  std::uint32_t has_raw_users;  // inline PTX may have done anything to it

  // By the thread whose arrival is the last, before the barrier itself hears of it.
  CARVE_HOST_DEVICE void close_phase() {
    expected_by_close[1] = expected_by_close[0];
    expected_by_close[0] = expected;
    arrivals = 0;
    ++closed;
  }

  // After a wait has returned. One that returned for an earlier phase covers no later bytes.
  CARVE_HOST_DEVICE void note_wait(std::uint32_t parity) {
    const volatile barrier_ledger& held = *this;  // the loads overlap, and stay in this order
    const bool is_latest = held.closed % 2 != parity;
    const std::uint32_t latest = held.expected_by_close[0];
    const std::uint32_t before = held.expected_by_close[1];
    if (held.waited_for[parity] != held.issued) waited_for[parity] = is_latest ? latest : before;
  }

  [[nodiscard]] CARVE_HOST_DEVICE std::uint32_t unawaited() const {
    return smaller(issued - waited_for[0], issued - waited_for[1]);
  }

  [[nodiscard]] CARVE_HOST_DEVICE bool oversent() const {
    return static_cast<std::int32_t>(issued - expected) > 0;
  }

  // Whether it is wrong for the barrier's life to end now.
  [[nodiscard]] CARVE_HOST_DEVICE bool unsettled() const {
    return has_raw_users == 0 && (oversent() || unawaited() != 0);
  }

  // The phase that the barrier is in, given its parity: the open one, or the last to close if
  // that still waits for bytes.
  [[nodiscard]] CARVE_HOST_DEVICE phase_summary current(std::uint32_t parity) const {
    const bool lags = closed % 2 != parity;
    const std::uint32_t before = expected_by_close[lags ? 1 : 0];
    return {lags ? closed - 1 : closed, lags ? count : arrivals, expected - before, issued - before,
            lags};
  }
};

}  // namespace carve::detail
