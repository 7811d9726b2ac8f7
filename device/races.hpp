// The shadow state machine: what one visit does to a word's cell, and whether it races.
//
// Plain writes of one value do not race with each other, and a read that is ordered after one of
// them does not race with the rest.
#pragma once

#include "cell.hpp"

namespace carve::checker {

struct arrival {
  visit now;
  u32 unchanged = 0;             // bytes that a plain write stores as they already are
  bool speaks_for_more = false;  // other lanes make the same visit, and are not recorded
};

struct outcome {
  cell next;
  visit rival;  // has no bytes if there was no race
};

// True if a read or an atomic would change nothing, so that it need not lock the cell. With
// handoffs, two warps cannot stand for a third.
CARVE_HOST_DEVICE bool adds_nothing(cell before, visit now, u32 interval, bool with_handoffs) {
  if (!before.is_of(interval)) return false;
  const visit held = before.only();
  if (before.has(cell::crowded)) {
    return !with_handoffs && held.kind() == now.kind() && held.stands_for(now);
  }
  return held.thread() == now.thread() && held.tick() == now.tick() && held.stands_for(now);
}

// The usual cases, which need no list. False if this is none of them.
CARVE_HOST_DEVICE bool step_alone(cell& state, const arrival& incoming, const thread_clock& clock) {
  if (incoming.speaks_for_more && incoming.now.kind() == write) return false;
  visit now = incoming.now;
  if (state.is_of(clock.interval)) {
    if (state.has(cell::crowded)) return false;
    const visit held = state.only();
    if ((held.bits ^ now.bits) < 16) now.bits |= held.bits;
    const bool ordered =
        held.thread() == now.thread() || (held.warp() == now.warp() && held.tick() < clock.floor());
    if (!ordered || !now.stands_for(held)) return false;
  }
  state = state.holding(clock.interval, now.bits);
  return true;
}

// The visits that still matter to a word. When it is full it drops the one that adds least.
class crowd {
 public:
  CARVE_HOST_DEVICE crowd(cell state, u32 interval, visit* list, u32 room)
      : list_(list), room_(room) {
    if (!state.is_of(interval)) return;
    if (state.has(cell::crowded)) {
      size_ = state.visits();
      forgotten_ = state.forgotten_writers();
    } else {
      list_[size_++] = state.only();
    }
  }

  CARVE_HOST_DEVICE outcome step(cell state, const arrival& incoming, const clocks& time) {
    const visit now = incoming.now;
    u32 ordered = 0;
    u32 written_before = 0;
    u32 written_beside = 0;
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; index < size_; ++index) {
      const visit held = list_[index];
      const bool is_known = time.knows(time.own(), held.thread(), held.tick());
      ordered |= u32{is_known} << index;
      if (held.kind() == write) (is_known ? written_before : written_beside) |= held.bytes();
    }
    if ((forgotten_ & (1U << now.warp() | time.own().known_warps)) != 0) written_before = 15;
    const u32 harmless = now.kind() == write  ? incoming.unchanged & written_beside
                         : writes(now.kind()) ? 0
                                              : written_before;

    visit rival{0};
    u32 kept = 0;
    bool keeps_write = false;
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; index < size_; ++index) {
      visit held = list_[index];
      const u32 common = held.bytes() & now.bytes();
      if (has_bit(ordered, index)) {
        if (is_as_strong(now.kind(), held.kind())) held.bits &= ~u64{common};
      } else if (conflict(held.kind(), now.kind())) {
        const u32 clash = held.kind() == atomic_write ? common : common & ~harmless;
        if (clash != 0) rival = {(held.bits & ~u64{15}) | clash};
      }
      if (held.bytes() == 0) continue;
      keeps_write = keeps_write || held.kind() == write;
      list_[kept++] = held;
    }
    size_ = kept;
    if (!keeps_write) forgotten_ = 0;
    if (incoming.speaks_for_more) forget(now);
    add(now);
    return {state.holding(time.own().interval, contents()), rival};
  }

 private:
  CARVE_HOST_DEVICE void forget(visit dropped) {
    if (dropped.kind() == write) forgotten_ |= 1U << dropped.warp();
  }

  // Two lanes stand for their warp, and two warps for the block. Reads go before writes.
  [[nodiscard]] CARVE_HOST_DEVICE u32 redundancy(visit one, visit now) const {
    u32 of_warp = 0;
    u32 of_block = 0;
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; index <= size_; ++index) {
      const visit other = index == size_ ? now : list_[index];
      if (other.thread() == one.thread() || !other.stands_for(one)) continue;
      if (other.warp() == one.warp()) {
        of_warp += other.tick() >= one.tick() ? 1 : 0;
      } else {
        of_block |= 1U << other.warp();
      }
    }
    const bool two_warps = (of_block & (of_block - 1)) != 0;
    const u32 rank = of_warp >= 2 ? 4 : of_warp == 1 && of_block != 0 ? 3 : two_warps ? 2 : of_warp;
    return 2 * rank + (one.kind() == write ? 0 : 1);
  }

  CARVE_HOST_DEVICE void add(visit now) {
    if (size_ < room_) {
      list_[size_++] = now;
      return;
    }
    u32 victim = size_;
    u32 most = redundancy(now, now);
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; index < size_; ++index) {
      const u32 score = redundancy(list_[index], now);
      if (score <= most) continue;
      most = score;
      victim = index;
    }
    forget(victim == size_ ? now : list_[victim]);
    if (victim != size_) list_[victim] = now;
  }

  [[nodiscard]] CARVE_HOST_DEVICE u64 contents() const {
    if (size_ == 1 && forgotten_ == 0) return list_[0].bits;
    const u32 kind = list_[0].kind();
    u32 shared = 0;
    CARVE_DO_NOT_UNROLL
    for (u32 index = 0; index < size_; ++index) {
      const visit one = list_[index];
      if (one.kind() != kind || kind == write) return cell::summary(0, 0, size_, forgotten_);
      CARVE_DO_NOT_UNROLL
      for (u32 earlier = 0; earlier < index; ++earlier) {
        if (list_[earlier].warp() != one.warp()) shared |= list_[earlier].bytes() & one.bytes();
      }
    }
    return cell::summary(kind, shared, size_, forgotten_);
  }

  visit* list_;
  u32 room_;
  u32 size_ = 0;
  u32 forgotten_ = 0;  // warps whose write of the word's value was dropped from the list
};

}  // namespace carve::checker
