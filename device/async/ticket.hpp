// What an asynchronous operation leaves on its bytes: who began it, and what to wait for.
#pragma once

#include "../protocol.hpp"

namespace carve::checker {

constexpr u32 warpgroup_threads = 128;  // they have their wgmma groups in common

struct alignas(8) ticket {
  static constexpr u32 lead = 64;

  u32 who;
  u32 until;

  // nvcc would load `{0, 0}` from global memory.
  static CARVE_HOST_DEVICE ticket none() {
    ticket made;
    made.who = made.until = 0;
    return made;
  }

  // `words` has a bit for each of a granule's. Two copies with one `source` write the same.
  static CARVE_HOST_DEVICE constexpr ticket in_group(u32 site, u32 thread, u32 kind, u32 group,
                                                     u32 words = 0, u32 source = 0) {
    return {(site & site_mask) | thread << 18 | words << 28, kind | source % 128 << 2 | group << 9};
  }

  // `rank` is the other block's, where the issuer and the barrier are in two.
  static CARVE_HOST_DEVICE constexpr ticket in_phase(u32 site, u32 thread, u32 barrier, u32 phase,
                                                     u32 rank, u32 words = 0) {
    return {(site & site_mask) | thread << 18 | words << 28,
            by_phase | barrier << 2 | rank << 9 | phase << 13};
  }

  [[nodiscard]] CARVE_HOST_DEVICE ticket with_rank(u32 rank) const {
    return {who, (until & ~(15U << 9)) | rank << 9};
  }

  // Of words that count as landed for everyone. No small copy goes by this route.
  static CARVE_HOST_DEVICE constexpr ticket landed(u32 words) {
    return {words << 28, by_bulk_group};
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 site() const { return who & site_mask; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 thread() const { return who >> 18 & 1023; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 words() const { return who >> 28; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 bytes() const {
    const u32 halves = (words() | words() << 6) & 0x303;
    return ((halves | halves << 3) & 0x1111) * 15;
  }
  [[nodiscard]] CARVE_HOST_DEVICE u32 kind() const { return until & 3; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 source() const { return until >> 2 & 127; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 barrier() const { return until >> 2 & 127; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 rank() const { return until >> 9 & 15; }
  [[nodiscard]] CARVE_HOST_DEVICE bool is_landed() const {
    return kind() == by_bulk_group && words() != 0;
  }

  // Only low bits are kept. These give the whole number: the last that is not far past `near`.
  [[nodiscard]] CARVE_HOST_DEVICE u32 group(u32 near) const {
    return near + lead - (near + lead - (until >> 9)) % (1U << 23);
  }
  [[nodiscard]] CARVE_HOST_DEVICE u32 phase(u32 near) const {
    return near + lead - (near + lead - (until >> 13)) % (1U << 19);
  }

  // Whether one wait ends both.
  [[nodiscard]] CARVE_HOST_DEVICE bool ends_with(ticket other) const {
    return until == other.until && (kind() == by_phase || thread() == other.thread());
  }

  [[nodiscard]] CARVE_HOST_DEVICE bool is_none() const { return (who | until) == 0; }
  [[nodiscard]] CARVE_HOST_DEVICE u32 difference(ticket other) const {
    return (who ^ other.who) | (until ^ other.until);
  }
  [[nodiscard]] CARVE_HOST_DEVICE bool is(ticket other) const { return difference(other) == 0; }
};

}  // namespace carve::checker
