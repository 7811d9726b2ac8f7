#include "register_cap.hpp"

#include <carve/detail/text.hpp>

#include <algorithm>

namespace carve::rewriter {
namespace {

using detail::catalog;

// The checks of copies spill so much in few registers that fewer resident blocks are faster. A
// kernel that may wait for its whole grid must keep them all.
bool may_thin_out(const catalog::function& kernel) {
  return (kernel.traits & catalog::is_asynchronous) != 0 && kernel.callees.empty() &&
         (kernel.traits & (catalog::may_meet_grid | catalog::calls_indirectly)) == 0;
}

}  // namespace

std::string register_cap(const ptx::item& kernel, const catalog::function& known, int registers,
                         bool is_relocatable) {
  constexpr int least = 32;  // at which every multiprocessor holds all its threads
  constexpr int most_for_1024_threads = 64;
  if (ptx::contains(kernel.head, ".maxnreg") || ptx::contains(kernel.head, ".minnctapersm"))
    return "";
  // A wgmma's operands cannot be spilled.
  const bool has_wgmma = std::ranges::count(kernel.body, "wgmma", &ptx::statement::opcode) != 0;
  int cap = std::clamp((registers + 7) / 8 * 8,
                       has_wgmma || may_thin_out(known) ? most_for_1024_threads : least, 255);
  // carve's debug checks, or another architecture, may be all that put the count past this.
  const bool is_bounded =
      ptx::contains(kernel.head, ".maxntid") || ptx::contains(kernel.head, ".reqntid");
  if (!is_bounded && !has_wgmma && cap <= most_for_1024_threads * 3 / 2)
    cap = std::min(cap, most_for_1024_threads);
  // With .maxnreg it would not link with a function from plain nvcc that uses more.
  return detail::join(is_relocatable ? ".local_maxnreg " : ".maxnreg ", cap, "\n");
}

}  // namespace carve::rewriter
