// What the rewriter, the checker and the host library agree on.
#pragma once

#include "async/gaps.hpp"
#include "sighting.hpp"

#include <carve/detail/config.hpp>

#include <cstdint>

namespace carve::checker {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum access_kind : u32 { read = 0, write = 1, atomic_read = 2, atomic_write = 3 };

CARVE_HOST_DEVICE constexpr bool writes(u32 kind) { return (kind & 1) != 0; }
CARVE_HOST_DEVICE constexpr bool is_atomic(u32 kind) { return (kind & 2) != 0; }

constexpr int site_bits = 18;
constexpr u32 site_mask = (1U << site_bits) - 1;

// All that is known of an access when it is compiled. The masks have a bit for each byte.
struct footprint {
  u32 site;
  u32 kind;
  u32 log_bytes;
  u32 live;       // not the lanes or the padding that the compiler loads for nothing
  u32 used;       // must have been written
  u32 copy_from;  // The other live bytes of a read are only copied. Some byte must have been
  u32 copy_to;    // written, from this many before the access to this many after; 15 and 15: none.
  u32 at_caller;  // 1 to report it where the thread last called an atomic function

  static constexpr u32 unchecked_copy = 15;

  [[nodiscard]] CARVE_HOST_DEVICE constexpr footprint as_word() const {
    return {site, kind, 2, 15, used, copy_from, copy_to, 0};
  }
  [[nodiscard]] constexpr bool is_word() const { return as_word().packed() == packed(); }

  [[nodiscard]] CARVE_HOST_DEVICE constexpr u32 bytes() const { return 1U << log_bytes; }

  [[nodiscard]] CARVE_HOST_DEVICE constexpr u64 packed() const {
    return u64{site | kind << 18 | log_bytes << 20 | at_caller << 23 | copy_from << 24 |
               copy_to << 28}
               << 32 |
           (used << 16 | live);
  }

  static CARVE_HOST_DEVICE constexpr footprint unpack(u64 bits) {
    const auto high = static_cast<u32>(bits >> 32);
    const auto low = static_cast<u32>(bits);
    return {high & site_mask, high >> 18 & 3,  high >> 20 & 7, low & 0xFFFF,
            low >> 16,        high >> 24 & 15, high >> 28,     high >> 23 & 1};
  }
};

// In place of an array's extent, when the address could not be traced to one.
constexpr u32 whole_allocation = 0xFFFFFFFF;

// In place of a block's shadow: a function has yet to look it up, and some blocks have none.
constexpr u64 shadow_unknown = 0;
constexpr u64 shadow_absent = 1;

// The host sets these for each kernel.
// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum kernel_flag : u32 {
  is_checked = 1 << 0,
  checks_races = 1 << 1,  // and all else that goes by ordering
  checks_unwritten = 1 << 2,
  checks_read_fences = 1 << 3,
  has_note = 1 << 4,
  has_arena = 1 << 5,  // set by the block itself

  // What it, or anything that it may call, has in it.
  has_handoffs = 1 << 6,      // orders threads by more than block and warp barriers
  has_narrow = 1 << 7,        // accesses or copies of less than 16 bytes
  has_small_copies = 1 << 8,  // cp.async, st.async
  has_bulk = 1 << 9,          // bulk copies, wgmma
  has_mbarriers = 1 << 10,
  has_peers = 1 << 11,     // deals with other blocks of its cluster
  has_visitors = 1 << 12,  // and may load or store in their memory
  has_ticks = 1 << 13,  // anything by which the lanes of a warp may come to differ in their clocks

  has_marks = has_small_copies | has_bulk | has_visitors,
};

// Those that some kernel of this module may have. The rewriter puts a number in place of the name,
// so that ptxas drops the code for the rest.
CARVE_HOST_DEVICE u32 possible_flags() {
  u32 flags = ~0U;
#ifdef __CUDA_ARCH__
  asm("mov.u32 %0, carve_possible_flags;" : "=r"(flags));
#endif
  return flags;
}

// ptxas compiles a function whose address is taken even if nothing calls it, so some ask this
// first.
CARVE_HOST_DEVICE bool is_possible(u32 flag) { return (possible_flags() & flag) != 0; }

// What is known of a copy or an mbarrier operation when it is compiled, beside its site.
// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum manner : u32 {
  may_be_far = 1 << site_bits,  // its addresses are the cluster's
  reduces = may_be_far << 1,
  is_tensor = may_be_far << 3,
  drops_out = may_be_far << 4,
  awaits_copies = may_be_far << 5,    // cp.async.mbarrier.arrive
  follows_release = may_be_far << 6,  // nothing lies between it and an arrival or a tensor load
  follows_warp_barrier = may_be_far << 2,  // the same, of a barrier of the whole warp
};

// The operands that one wgmma reads from shared memory.
struct product {
  static constexpr u32 lanes_for_b = 8;  // the others check A
  static constexpr u32 longest_run = 4;  // that one call checks

  u32 columns;
  bool has_shared_a;
  bool transposes_a;
  bool transposes_b;

  [[nodiscard]] constexpr u32 packed() const {
    return columns << 3 | u32{has_shared_a} << 2 | u32{transposes_a} << 1 | u32{transposes_b};
  }
  static CARVE_HOST_DEVICE constexpr product unpack(u32 bits) {
    return {bits >> 3, (bits & 4) != 0, (bits & 2) != 0, (bits & 1) != 0};
  }
};

// How an asynchronous operation is seen to end: by a wait for one of three kinds of group, or for
// an mbarrier's phase.
// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum route : u32 { by_copy_group, by_bulk_group, by_wgmma_group, by_phase };

// What a quick read leaves to be done.
// NOLINTNEXTLINE(performance-enum-size): a narrower one would promote to int
enum read_verdict : u32 { read_is_done, read_is_plain, read_is_unusual };

// One of several reads off one base, in a list that the rewriter puts beside them.
struct alignas(8) listed_read {
  u32 offset;  // from the lowest
  u32 site;
};

// One for each device.
struct pool {
  static constexpr u32 units_per_region = 64;
  static constexpr u32 most_regions = 256;
  static constexpr u32 directory_size = 1U << 16;
  static constexpr u32 most_sightings = 1U << 16;

  struct alignas(16) listing {
    u64 block;  // a hash of the grid and the block's index; 0 if the entry is free
    u64 shadow;
  };

  char* memory;
  u32 unit_bytes;
  u32 regions;
  u32 first_address;  // those below are reserved
  u32 box_lock;
  u32 deadlock_ticks;
  letter* mail;
  alignas(
      32) u64 taken[most_regions][4];  // a bit for each unit of a region, in a sector of its own
  gap_table gaps;
  listing directory[directory_size];
  u64 sightings[most_sightings];
};

// One for each translation unit: the rewriter sets the first three, and the host the rest.
struct module_state {
  const char* catalog;
  u64 catalog_bytes;
  u32* kernel_flags;
  pool* shadows;
  u32 first_site;
  u32 said_unbound;
  u32 sample;  // one block in so many is checked
};

}  // namespace carve::checker
