// Finds loads that one call can check together: evenly spaced, off one base, with nothing between
// them that orders threads or starts a copy. An unrolled loop over a stage is mostly these.
#pragma once

#include "flow.hpp"
#include "origins.hpp"

#include <cstdint>
#include <vector>

namespace carve::rewriter {

struct load_form {
  int at;
  std::uint64_t kind;  // equal for loads whose checks differ only in their address
};

struct read_run {
  std::vector<int> loads;  // in the order in which they run
  std::int64_t lowest;     // offset
  std::int64_t stride;
  bool has_stores = false;  // to shared memory, between its loads
};

// Each of `loads`, which are in order and have no guard, is in one run.
std::vector<read_run> find_runs(const flow& function, const origins& traced,
                                const std::vector<load_form>& loads);

}  // namespace carve::rewriter
