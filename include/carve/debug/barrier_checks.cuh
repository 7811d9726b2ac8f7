// Keeps a barrier's ledger, and checks each operation against it.
#pragma once

#include <carve/debug/checker_calls.cuh>
#include <carve/debug/ledger.hpp>
#include <carve/debug/report.cuh>
#include <carve/detail/region.hpp>

#include <cstdint>

namespace carve::detail {

// A barrier's extent is how far before it its ledger is, or 0 if there was no room for one.
using barrier_state = region<std::uint64_t>;

// Of a barrier that has one. A pointer that may be null would make its accesses generic ones.
CARVE_DEVICE barrier_ledger& ledger_before(const barrier_state& barrier) {
  return *reinterpret_cast<barrier_ledger*>(bytes_of(barrier.data) - barrier.extent(0));
}

CARVE_DEVICE barrier_ledger* ledger_of(const barrier_state& barrier) {
  return barrier.extent(0) == 0 ? nullptr : &ledger_before(barrier);
}

// The ledger as it is now, while other threads write to it.
CARVE_DEVICE const barrier_ledger& fresh(const barrier_ledger* ledger) {
  asm volatile("" ::: "memory");
  return *ledger;
}

CARVE_DEVICE finding about_phase(const char* text, const char* hint, const barrier_state& barrier,
                                 std::uint32_t parity, source_line at) {
  const barrier_ledger* ledger = ledger_of(barrier);
  const bool is_counted = ledger != nullptr && ledger->has_raw_users == 0;
  const phase_summary phase = is_counted ? fresh(ledger).current(parity) : phase_summary{};
  return {
      text,
      hint,
      at,
      {barrier.data, barrier.origin(), 8, 8},
      {phase.number, phase.arrivals, is_counted ? ledger->count : 0, phase.expected, phase.issued}};
}

CARVE_OUT_OF_LINE stopped fail_phase(const char* text, const char* hint, barrier_state barrier,
                                     std::uint32_t parity, source_line at) {
  return fail(about_phase(text, hint, barrier, parity, at));
}

CARVE_OUT_OF_LINE stopped fail_count(barrier_state barrier, std::int64_t count, source_line at) {
  return fail({"barrier: {v} is given a count of {0}",
               "a barrier waits for 1 to 1048575 arrivals",
               at,
               {barrier.data, barrier.origin(), 8, 8},
               {count}});
}

// Calls `check(ledger, count, closed)` unless there is nothing to check against.
template <class Check>
CARVE_DEVICE void with_ledger(const barrier_state& barrier, source_line at, Check check) {
  if (barrier.extent(0) == 0) return;
  // Volatile, so that the loads overlap. Each would otherwise wait behind a branch.
  const volatile barrier_ledger& held = ledger_before(barrier);
  const std::uint32_t count = held.count;
  const std::uint32_t closed = held.closed;
  const std::uint32_t has_raw_users = held.has_raw_users;
  if ((has_raw_users == 0 ? count : 0) != 0) return check(ledger_before(barrier), count, closed);
  if (has_raw_users == 0) {
    fail_phase("barrier: {v} is used before its init",
               "one thread calls init(), and a block or cluster barrier follows", barrier, 0, at);
  }
}

CARVE_DEVICE bool is_ledger_in_use(const barrier_state& barrier, source_line at) {
  bool is_in_use = false;
  with_ledger(barrier, at,
              [&](barrier_ledger&, std::uint32_t, std::uint32_t) { is_in_use = true; });
  return is_in_use;
}

// Whether the last of `closed` phases still waits for bytes. A peer's barrier cannot be asked.
CARVE_DEVICE bool lags(const barrier_state& barrier, std::uint32_t closed) {
  return !barrier.origin().has(tag::remote) && !private_test(barrier.data, (closed - 1) % 2);
}

CARVE_DEVICE void check_not_oversent(const barrier_state& barrier, const barrier_ledger& ledger,
                                     source_line at) {
  if (ledger.oversent()) {
    fail_phase("barrier: phase {0} of {v} expects {3} bytes, but {4} were issued",
               "it would end before they have all landed; expect every view that is copied into",
               barrier, (ledger.closed - 1) % 2, at);
  }
}

CARVE_BULKY void record_init(const barrier_state& barrier, std::int64_t count, source_line at) {
  if (count < 1 || count > barrier_limit) fail_count(barrier, count, at);
  if (barrier_ledger* ledger = ledger_of(barrier)) {
    const std::uint32_t has_raw_users = ledger->has_raw_users;
    *ledger = {static_cast<std::uint32_t>(count), 0, 0, 0, 0, {}, {}, has_raw_users};
  }
}

CARVE_BULKY void record_arrival(const barrier_state& barrier, source_line at) {
  with_ledger(barrier, at, [&](barrier_ledger& ledger, std::uint32_t count, std::uint32_t closed) {
    const bool early = lags(barrier, closed);
    const std::uint32_t arrivals = atomicAdd(&ledger.arrivals, 1) + 1;
    if (early || arrivals > count) {
      fail_phase("barrier: {v} gets an arrival beyond the {2} that phase {0} waits for",
                 "init it with the number of threads that arrive, and wait before arriving again",
                 barrier, (ledger.closed - (early ? 1 : 0)) % 2, at);
    }
    if (arrivals == count) {
      ledger.close_phase();
      check_not_oversent(barrier, ledger, at);
    }
  });
}

CARVE_BULKY void record_expected(const barrier_state& barrier, std::uint32_t bytes,
                                 source_line at) {
  with_ledger(barrier, at, [&](barrier_ledger& ledger, std::uint32_t, std::uint32_t closed) {
    const bool late = lags(barrier, closed);
    const std::uint32_t total = atomicAdd(&ledger.expected, bytes) + bytes;
    if (late) {
      fail_phase("barrier: {v} is told to expect bytes after the last arrival of phase {0}",
                 "expect them first, then arrive", barrier, (ledger.closed - 1) % 2, at);
    }
    if (total - ledger.expected_by_close[0] > barrier_limit) {
      fail_phase("barrier: phase {0} of {v} expects {3} bytes",
                 "a phase can wait for 1048575 at most", barrier, ledger.closed % 2, at);
    }
  });
}

// A copy may come before the bytes are expected, but not once the phase can expect no more.
CARVE_BULKY void record_issued(const barrier_state& barrier, std::uint32_t bytes, source_line at) {
  with_ledger(barrier, at, [&](barrier_ledger& ledger, std::uint32_t, std::uint32_t) {
    atomicAdd(&ledger.issued, bytes);
    if (lags(barrier, ledger.closed)) check_not_oversent(barrier, fresh(&ledger), at);
  });
}

}  // namespace carve::detail
