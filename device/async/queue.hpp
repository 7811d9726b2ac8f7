// One thread's groups of one kind, and when it waited for them.
#pragma once

#include "../clocks.hpp"

namespace carve::checker {

// Groups below `until` were waited for at moment `when`; or they hold up phase `when` of a barrier.
struct alignas(16) completion {
  static constexpr u32 own_wait = 0xFFFFFFFF;

  u32 until;
  u32 barrier;
  u64 when;
};

struct alignas(16) queue_front {
  u32 open;     // the group that new operations join
  u32 done;     // those below were waited for
  u32 done_in;  // the interval of that wait
  u32 settled;  // those below, in an interval before that one

  // False where only the log can tell.
  [[nodiscard]] CARVE_HOST_DEVICE bool is_surely_done(u32 group, u32 interval, bool is_own) const {
    return group < (is_own || done_in < interval ? done : settled);
  }
};

// It starts as zeros.
struct queue {
  static constexpr u32 log_size = 3;

  queue_front& front;
  // A bit for each group before the open one that was tied to a phase, the newest lowest. Null if
  // none can be.
  u32* ties;
  completion* log;  // null where only block barriers order threads
  u32 log_stride;

  CARVE_HOST_DEVICE void commit() const {
    if (ties != nullptr) *ties <<= 1;
    ++front.open;
  }

  // Leaves the `pending` newest commits in flight.
  CARVE_HOST_DEVICE void wait(u32 pending, u64 now) const {
    const queue_front before = front;
    if (ties != nullptr) {
      u32 commits = ~*ties;
      CARVE_DO_NOT_UNROLL
      for (; pending != 0 && commits != 0; --pending) commits &= commits - 1;
      pending = commits == 0 ? 32 + pending : lowest_bit(commits);
    }
    if (before.open <= before.done + pending) return;
    const u32 until = before.open - pending;
    // A tie may have taken the place for a later group.
    if (log != nullptr && (ties == nullptr || entry_for(until).until < until))
      poke(entry_for(until), {until, completion::own_wait, now});
    const auto interval = static_cast<u32>(now >> 32);
    poke(front,
         {before.open, until, interval, before.done_in == interval ? before.settled : before.done});
  }

  // All that was begun so far holds up a phase. It closes a group that no wait counts.
  CARVE_HOST_DEVICE void tie_to(u32 barrier, u32 phase) const {
    *ties = *ties << 1 | 1;
    const u32 until = ++front.open;
    poke(entry_for(until), {until, barrier, phase});
  }

  // Whether `knows(completion)` for some completion of `group`. If its first may have left the log,
  // it counts as known to all.
  template <class Knows>
  [[nodiscard]] CARVE_HOST_DEVICE bool is_done(u32 group, bool is_far, Knows knows) const {
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; log != nullptr && index < log_size; ++index) {
      const completion entry = peek(log[index * log_stride], is_far);
      if (group + log_size < entry.until || (group < entry.until && knows(entry))) return true;
    }
    return false;
  }

  static CARVE_HOST_DEVICE u32 place_for(u32 until) { return until % log_size; }

 private:
  [[nodiscard]] CARVE_HOST_DEVICE completion& entry_for(u32 until) const {
    return log[place_for(until) * log_stride];
  }
};

}  // namespace carve::checker
