// When a thread, or a whole warp, made its proxy fences.
#pragma once

#include "../horizon.hpp"

namespace carve::checker {

// It starts as zeros. Where it rounds, it takes an access to be fenced.
struct alignas(16) fence_history {
  static constexpr u64 never = ~u64{0};
  static constexpr u32 longest_lag = 31;

  u64 last;
  u32 recent;   // a bit for each by its ticks before the last; the highest is for any more too
  u32 earlier;  // the last of an earlier interval: so many intervals before, then its tick

  [[nodiscard]] CARVE_HOST_DEVICE u32 interval() const { return static_cast<u32>(last >> 32); }

  [[nodiscard]] CARVE_HOST_DEVICE fence_history with(u64 now) const {
    if (const u32 gap = static_cast<u32>(now >> 32) - interval()) {
      return {now, 1, detail::smaller(gap, ~0U >> tick_bits) << tick_bits | static_cast<u32>(last)};
    }
    const u64 moved =
        u64{recent} << detail::smaller(static_cast<u32>(now - last), u32{longest_lag});
    return {now, static_cast<u32>(moved) | u32{moved >> 32 != 0} << longest_lag | 1, earlier};
  }

  [[nodiscard]] CARVE_HOST_DEVICE u64 last_of_earlier() const {
    return moment_of(interval() - (earlier >> tick_bits), earlier & last_tick);
  }

  // The first after `moment`. 0 if all threads count as knowing of it.
  [[nodiscard]] CARVE_HOST_DEVICE u64 first_after(u64 moment) const {
    const u32 reach = moment >> 32 < interval() ? ~0U : static_cast<u32>(last - moment) - 1;
    const u32 lag =
        highest_bit((recent & ~0U >> (longest_lag - detail::smaller(reach, u32{longest_lag}))) | 1);
    const bool is_old = lag == longest_lag || last_of_earlier() > moment;
    return last <= moment ? u64{never} : is_old ? 0 : last - lag;
  }
};

}  // namespace carve::checker
