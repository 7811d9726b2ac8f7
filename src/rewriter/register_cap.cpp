#include "register_cap.hpp"

#include <carve/detail/text.hpp>

#include <algorithm>

namespace carve::rewriter {

std::string register_cap(const ptx::item& kernel, int registers, bool is_relocatable,
                         bool may_thin_out) {
  constexpr int least = 32;  // at which every multiprocessor holds all its threads
  constexpr int most_for_1024_threads = 64;
  if (ptx::contains(kernel.head, ".maxnreg") || ptx::contains(kernel.head, ".minnctapersm"))
    return "";
  int cap = std::clamp((registers + 7) / 8 * 8, may_thin_out ? most_for_1024_threads : least, 255);
  // carve's debug checks, or another architecture, may be all that put the count past this.
  const bool is_bounded =
      ptx::contains(kernel.head, ".maxntid") || ptx::contains(kernel.head, ".reqntid");
  if (!is_bounded && cap <= most_for_1024_threads * 3 / 2)
    cap = std::min(cap, most_for_1024_threads);
  // With .maxnreg it would not link with a function from plain nvcc that uses more.
  return detail::join(is_relocatable ? ".local_maxnreg " : ".maxnreg ", cap, "\n");
}

}  // namespace carve::rewriter
