// The functions that rewritten code calls at mbarriers.
#pragma once

#include "../hook.cuh"
#include "copies.cuh"
#include "waits.cuh"
#include "watchdog.cuh"

namespace carve::checker {

// Calls `body(witness)` if the mbarrier's address is good.
template <class Body>
CARVE_DEVICE void with_mbarrier(u64 handle, u32 how, place at, Body body) {
  with_shadow(handle, has_mbarriers, [&](shadow& block, u32) {
    if (!admit_range(block, site_in(how), at, 8, 8)) return;
    if (shadow* there = reach(block, rank_in(block, at.address, how), site_in(how), false))
      body(witness{&block, there, site_in(how), at.begin});
  });
}

// Whether it is in this block and in its array. One that was given an init is aligned.
CARVE_DEVICE bool is_own_mbarrier(const shadow& block, u32 how, place at) {
  const u32 offset = (at.address & address_mask) - (at.begin & address_mask);
  return offset < at.extent && at.extent - offset >= 8 &&
         (!is_far(block) || rank_in(block, at.address, how) == block.tables.rank);
}

CARVE_HOOK void carve_init_mbarrier(u64 handle, u32 how, u32 address, u32 begin, u32 extent,
                                    u32 count) {
  with_mbarrier(handle, how, {address, begin, extent},
                [&](const witness& from) { init_mbarrier(from, address, count); });
}

CARVE_HOOK void carve_end_mbarrier(u64 handle, u32 how, u32 address, u32 begin, u32 extent) {
  with_mbarrier(handle, how, {address, begin, extent}, [&](const witness& from) {
    const u32 slot = find_mbarrier(from, address);
    if (slot == untracked) return;
    mbarrier& barrier = from.tables().mbarrier_at(slot);
    barrier.made.moment = barrier.users.made_in = 0;
  });
}

// Before an arrival, or bytes that are expected or completed by hand.
CARVE_HOOK void carve_count_on_mbarrier(u64 handle, u32 how, u32 address, u32 begin, u32 extent,
                                        u32 arrivals, u32 expected, u32 issued) {
  with_mbarrier(handle, how, {address, begin, extent}, [&](const witness& from) {
    const counted at = count_towards(from, address, {arrivals, expected, issued, how});
    if ((how & awaits_copies) == 0 || !from.home().has(has_small_copies)) return;
    from.home().queue_of(by_copy_group, thread_rank()).tie_to(at.slot, at.phase);
  });
}

// The second comes after a try that succeeds, unless the watchdog has been told of the wait.
//
// ptxas gives a function only the registers that all of its callers leave, and a wgmma's leave few.
// So a producer, which cannot come to its kernel's wgmma, has copies of its own.
#define CARVE_QUICK_MBARRIER_HOOKS(suffix, in_batches)                                             \
  CARVE_HOOK u32 carve_count_quickly##suffix(u64 handle, u32 thread, u32 how, u32 address,         \
                                             u32 begin, u32 extent, u32 arrivals, u32 expected,    \
                                             u32 issued) {                                         \
    return quickly(handle, 0, [&](shadow& block) {                                                 \
      counted at{};                                                                                \
      return is_own_mbarrier(block, how, {address, begin, extent}) &&                              \
             count_quickly<true>(block, thread, address, {arrivals, expected, issued, how}, at);   \
    });                                                                                            \
  }                                                                                                \
  CARVE_HOOK u32 carve_pass_mbarrier_quickly##suffix(u64 handle, u32 thread, u32 how, u32 address, \
                                                     u32 begin, u32 extent, u32 parity) {          \
    return quickly(handle, 0, [&](shadow& block) {                                                 \
      return is_own_mbarrier(block, how, {address, begin, extent}) &&                              \
             observe_quickly<in_batches>(block, thread, address, parity);                          \
    });                                                                                            \
  }
CARVE_QUICK_MBARRIER_HOOKS(, false)
CARVE_QUICK_MBARRIER_HOOKS(_as_producer, true)
#undef CARVE_QUICK_MBARRIER_HOOKS

// After a try of a wait: each that succeeds, and one in a millisecond or so of those that fail.
CARVE_HOOK void carve_test_mbarrier(u64 handle, u32 how, u32 address, u32 begin, u32 extent,
                                    u32 parity, u32 has_ended) {
  use_standard_calls(carve_test_mbarrier);
  with_mbarrier(handle, how, {address, begin, extent}, [&](const witness& from) {
    const u32 slot = find_mbarrier(from, address);
    if (has_ended == 0) return fail_wait(from, slot, address);
    end_wait(from.home());
    observe(from.home(), slot, address, parity);
  });
}

// Around any other barrier, so that a deadlock can be told from a slow kernel. 0 once it is passed,
// which the hook after a block barrier sets itself.
CARVE_HOOK void carve_stand_at(u64 handle, u32 site_and_one) {
  if (handle == shadow_absent) return;
  shadow& block = *as_shadow(handle);
  const u32 site = (global_site(site_and_one) - 1) & site_mask;
  u32& at_barrier = block.tables.barriers().warps[detail::warp_rank()].at_barrier;
  if (block.has(has_mbarriers))
    at_barrier = site_and_one == 0 ? stand::running : stand::at_site + site;
}

}  // namespace carve::checker
