// Which granules a wgmma reads through a matrix descriptor: two for each row of A or column of B.
#pragma once

#include "../protocol.hpp"

namespace carve::checker {

class operand_layout {
 public:
  CARVE_HOST_DEVICE operand_layout(u64 descriptor, bool is_transposed)
      : start_((descriptor & 0x3FFF) << 4),
        leading_((descriptor >> 16 & 0x3FFF) << 4),
        stride_((descriptor >> 32 & 0x3FFF) << 4),
        log_span_((4 - static_cast<u32>(descriptor >> 62)) % 4),
        is_transposed_(is_transposed) {}

  // A base offset moves the swizzle's pattern in a way that is not modelled.
  static CARVE_HOST_DEVICE bool is_known(u64 descriptor) { return (descriptor >> 49 & 7) == 0; }

  // Each 16 in a row belong to eight rows.
  [[nodiscard]] CARVE_HOST_DEVICE u32 address_of(u32 granule) const {
    const u32 eight = granule / 16;
    const u32 within = granule % 16;
    const u32 last_column = (1U << log_span_) - 1;
    u32 address = start_;
    if (log_span_ == 0) {
      const u32 row = is_transposed_ ? within % 8 : within / 2;
      address += eight * stride_ + row * 16 + (is_transposed_ ? within / 8 : within % 2) * leading_;
    } else if (is_transposed_) {
      address += (eight & last_column) * 16 + (eight >> log_span_) * leading_ +
                 (within % 8 * 16 << log_span_) + within / 8 * stride_;
    } else {
      address += eight * stride_ + (within / 2 * 16 << log_span_) + within % 2 * 16;
    }
    return address ^ (address >> 7 & last_column) << 4;
  }

 private:
  u32 start_;
  u32 leading_;
  u32 stride_;
  u32 log_span_;  // of the swizzle, in granules
  bool is_transposed_;
};

}  // namespace carve::checker
