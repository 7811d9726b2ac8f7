// What a debug launch tells its kernel, and what the kernel keeps in shared memory.
#pragma once

#include <carve/debug/record.hpp>

#include <cstdint>

namespace carve::detail {

// At the start of dynamic shared memory, when there is room for it: overruns go the other
// way. A flight_board may follow.
struct alignas(16) control_block {
  std::uint64_t marker;   // says that this very block has opened the arena
  long long closed_at;    // in the SM's cycles
  std::uint32_t inside;   // threads yet to leave
  std::uint32_t waiting;  // threads in a long wait on a barrier

  // An odd place for `inside` to count from, so that a count which was overwritten is seen to be.
  static constexpr std::uint32_t nobody_inside = 0xC5A70000;
};

// A tick is 2^20 ns.
constexpr std::uint32_t default_deadlock_ticks = 3815;  // 4 s

// A thread that is in no wait on an mbarrier may be slow, or stuck out of sight: nothing tells
// which. It gets this many times the limit.
constexpr std::uint32_t benefit_of_doubt = 15;

struct debug_launch {
  mailbox* box;
  std::uint64_t nonce;
  std::uint32_t first_id;  // of the layout's nodes; 0 if the plan was refused
  std::uint32_t bytes;
  std::uint32_t reserved;  // bytes before the first buffer; 0 if there is no control block
  std::uint32_t guard;
  std::uint32_t deadlock_ticks;
  bool has_board;
  bool runs_once;  // no later grid will have this nonce
};

}  // namespace carve::detail
