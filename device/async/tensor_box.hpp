// How many bytes a tensor copy moves, from its map. The layout of a map is not documented, so the
// host compares this with the driver's encoder before it lets a kernel rely on it.
#pragma once

#include "../protocol.hpp"

namespace carve::checker {

struct tensor_box {
  u32 bytes;
  u32 extent;  // in shared memory; more than `bytes` where a swizzle leaves gaps

  // `map` is its first 16 words.
  static CARVE_HOST_DEVICE tensor_box of(const u32* map) {
    const u32 rank = (map[2] >> 4 & 7) + 1;
    const u32 type = map[2] >> 7 & 15;
    const u32 interleave = map[2] >> 11 & 3;
    const u32 swizzle = map[2] >> 13 & 3;
    constexpr u32 log_sizes = 0b10'10'10'10'10'01'11'10'10'01'11'11'10'10'01'00;  // by type
    const u64 sides = u64{map[14]} << 8 | map[13] >> 24;

    const u32 first_side = static_cast<u32>(sides & 255) + 1;
    u32 row_bytes = first_side << (log_sizes >> 2 * type & 3);
    if (interleave != 0)
      row_bytes = ((first_side - 1) / ((map[13] & 7) + 1) + 1) * (8U << interleave);
    const bool is_dense = (interleave | (map[13] >> 3 & 7)) == 0 && rank > 1;
    u32 rows = is_dense ? (map[14] & 255) + 1 : 1;
    CARVE_DO_NOT_UNROLL
    for (u32 dimension = is_dense ? 2 : 1; dimension < rank; ++dimension) {
      if (interleave != 0 && dimension + 2 == rank) continue;  // one slice of channels at a time
      const u32 side = static_cast<u32>(sides >> 8 * dimension & 255);
      const u32 step = map[13] >> 3 * dimension & 7;
      rows *= (step == 0 ? side : side / (step + 1)) + 1;
    }
    const u32 bytes = rows * row_bytes;
    if (swizzle == 0) return {bytes, bytes};
    const u32 span = 16U << swizzle;
    return {bytes, row_bytes < span && interleave == 0 ? rows * span : bytes};
  }
};

}  // namespace carve::checker
