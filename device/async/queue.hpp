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
    return group < settled || (group < done && (is_own || done_in < interval));
  }
};

struct alignas(16) queue_back {
  u32 commits;    // a bit for each group before the open one that a commit closed, newest lowest
  u32 logged;     // completions
  u32 forgotten;  // groups below this have left the log, and count as known to all
};

// It starts as zeros, but for the log.
struct queue {
  static constexpr u32 log_size = 3;

  queue_front& front;
  queue_back& back;
  completion* log;

  CARVE_HOST_DEVICE void commit() const {
    back.commits = back.commits << 1 | 1;
    ++front.open;
  }

  // Leaves the `pending` newest commits in flight.
  CARVE_HOST_DEVICE void wait(u32 pending, u64 now) const {
    u32 older = back.commits;
    CARVE_DO_NOT_UNROLL
    for (; pending != 0 && older != 0; --pending) older &= older - 1;
    const queue_front before = front;
    const u32 until =
        before.open - (older == 0 ? detail::smaller(before.open, 32 + pending) : lowest_bit(older));
    if (until <= before.done) return;
    append({until, completion::own_wait, now});
    const auto interval = static_cast<u32>(now >> 32);
    poke(front,
         {before.open, until, interval, before.done_in == interval ? before.settled : before.done});
  }

  // All that was begun so far holds up a phase. It closes a group that no wait counts.
  CARVE_HOST_DEVICE void tie_to(u32 barrier, u32 phase) const {
    back.commits <<= 1;
    append({++front.open, barrier, phase});
  }

  // Whether `knows(completion)` for some completion of `group`.
  template <class Knows>
  [[nodiscard]] CARVE_HOST_DEVICE bool is_done(u32 group, bool is_far, Knows knows) const {
    const u32 entries = detail::smaller(peek(back, is_far).logged, log_size);
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; index < entries; ++index) {
      const completion entry = peek(log[index], is_far);
      if (group < entry.until && knows(entry)) return true;
    }
    return group < peek(back, is_far).forgotten;  // last, since the owner may be appending
  }

 private:
  CARVE_HOST_DEVICE void append(const completion& entry) const {
    queue_back state = back;
    completion& slot = log[state.logged % log_size];
    if (state.logged >= log_size) {
      state.forgotten = larger(state.forgotten, slot.until);
      poke(back, state);
    }
    poke(slot, entry);
    ++state.logged;
    poke(back, state);
  }
};

}  // namespace carve::checker
