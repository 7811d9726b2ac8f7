// The CARVE_OPTIONS environment variable.
#pragma once

#include "report.hpp"
#include "suppressions.hpp"

#include <carve/debug/control.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace carve::detail {

struct options {
  std::uint32_t deadlock_ticks = default_deadlock_ticks;
  int exit_code = 86;
  int fence_reads = 0;
  std::uint32_t sample = 1;
  std::set<std::string_view> checks = {checker_kinds.begin(), checker_kinds.end()};
  std::vector<std::string> kernels;  // patterns; none for all
  std::vector<suppression> suppressions;
  std::string log;  // absolute, as is `json`
  std::string json;
  std::string error;  // empty if the text was understood

  [[nodiscard]] bool needs_ordering() const;
  [[nodiscard]] bool wants_kernel(const std::string& name) const;
};

// `text` may be null.
options parse_options(const char* text);

// Read at first use.
const options& current_options();

}  // namespace carve::detail
