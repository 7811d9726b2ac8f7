// Two bulk copies that begin at once each look at a page before the other has claimed it. So a warp
// posts a notice for as long as it lays its claims, and whoever comes meanwhile compares ranges.
#pragma once

#include "traces.cuh"

namespace carve::checker {

// No copy with a notice is issued yet, so none can be known to be over.
CARVE_COLD void read_notices(witness from, u32 slots, notice own) {
  use_standard_calls(read_notices);
  for_each_bit(slots, [&](u32 slot) {
    const notice other = peek(from.tables().copies().notices[slot], true);
    const u32 first = larger(own.begin, other.begin);
    const bool commute = own.issuer >> 16 == other.issuer >> 16 && own.issuer >> 16 != to_write;
    if (other.issuer == own.issuer || commute || first >= detail::smaller(own.end, other.end))
      return;
    report_conflict(from, sighting::copy_conflict, first, other.site, other.issuer % 1024,
                    other.issuer >> 10 & 15);
  });
}

class posting {
 public:
  // The answer is not needed until `compare`, so it can come while the copy is counted.
  CARVE_DEVICE posting(const witness& from, u32 begin, u32 end, u32 aim)
      : board_(from.tables().copies()) {
    const u32 rank = is_far(from.home()) ? from.home().tables.rank : 0;
    const u32 thread = thread_rank();
    own_ = {begin, end, from.site, aim << 16 | rank << 10 | thread};
    // Peers' producers have the same warp's number.
    const u32 slot = (thread / lanes_per_warp + 7 * rank) % 32;
    bit_ = 1U << slot;
    const u32 lanes = active_lanes();
    company_ = lanes & (lanes - 1);
    poke(board_.notices[slot], own_);
    if (is_far(from.home())) __threadfence();
    others_ = atomicOr(&board_.posted, bit_);
  }

  CARVE_DEVICE void compare(const witness& from) const {
    if ((others_ | company_) != 0) read_notices(from, others_ | bit_, own_);
  }

  CARVE_DEVICE void take_down() const { keep_bits(&board_.posted, ~bit_); }

 private:
  bulk_state& board_;
  notice own_;
  u32 bit_;
  u32 others_;
  u32 company_;  // 0 for a lane alone
};

}  // namespace carve::checker
