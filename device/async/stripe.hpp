// One word for the 32 marks of a warp whose lanes read one element each, side by side. It is kept
// at each line that it touches, and speaks only of that line.
#pragma once

#include "mark.hpp"

namespace carve::checker {

constexpr u32 line_bytes = 128;

struct alignas(8) stripe {
  static constexpr u32 per_line = 16;
  static constexpr u32 descends = 1U << 31;  // the lowest address is the last lane's

  // A mark, with the place of the lowest element where its lane and its first byte would be.
  mark packed;

  // `own` is any lane's, at the start of a granule. `offset` is from the line to the lowest
  // address.
  static CARVE_HOST_DEVICE stripe of(mark own, int offset, u32 log_bytes, bool is_descending) {
    const u32 place = (offset >> log_bytes) + lanes_per_warp;
    return {{(own.who & ~place_bits) | place % 32 << 18 | place / 32 << 28 |
                 (is_descending ? descends : 0),
             own.when}};
  }

  // Neighbouring warps, warpgroups and elements have different ones.
  [[nodiscard]] CARVE_HOST_DEVICE u32 slot() const {
    return (packed.who >> 18 & 3) << 2 | (packed.warp() >> 1 & 2) | (packed.warp() & 1);
  }

  [[nodiscard]] CARVE_HOST_DEVICE bool covers_same_as(stripe other) const {
    return (((packed.who ^ other.packed.who) & place_bits) |
            ((packed.when ^ other.packed.when) & length_bits)) == 0;
  }

  [[nodiscard]] CARVE_HOST_DEVICE u32 element_bytes() const { return (packed.when >> 26 & 15) + 1; }

  // Of the `index`th lowest element, from the line. It is in the line if that is below line_bytes.
  [[nodiscard]] CARVE_HOST_DEVICE u32 offset_of(u32 index) const {
    const u32 place = (packed.who >> 18 & 31) | (packed.who >> 28 & 7) << 5;
    return (place - lanes_per_warp + index) * element_bytes();
  }

  // The reverse. The stripe has the byte if that is below 32.
  [[nodiscard]] CARVE_HOST_DEVICE u32 index_at(u32 offset) const {
    return (offset - offset_of(0)) >> lowest_bit(element_bytes());
  }

  [[nodiscard]] CARVE_HOST_DEVICE mark mark_of(u32 index) const {
    const u32 lane = (packed.who & descends) != 0 ? lanes_per_warp - 1 - index : index;
    return mark{(packed.who & ~place_bits) | lane << 18, packed.when}.at(offset_of(index));
  }

 private:
  static constexpr u32 place_bits = 31U << 18 | 15U << 28;
  static constexpr u32 length_bits = 15U << 26;
};

}  // namespace carve::checker
