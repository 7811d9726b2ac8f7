// What a report must look like. Each run is a process of its own, and says whether its result is
// right.
#pragma once

#include <functional>
#include <string>

namespace corpus {

// There is one report. It starts with `first_line`, has `detail` in it, names a marked line, comes
// before the call that fails, and spoils the exit status.
void expect_report(const std::function<bool()>& run, const std::string& first_line,
                   const std::string& detail = "");

// The same with the bug, and without it silence and the right result.
void expect_pair(const std::function<bool(bool bug)>& run, const std::string& first_line,
                 const std::string& detail = "");

struct terms {
  // For a kind that usually lets the kernel end: race, uninitialized, async-copy or proxy-fence.
  bool stops = false;
  const char* options = nullptr;  // CARVE_OPTIONS
};

// The same of carve-nvcc's checker, in one process. An empty `first_line` is any kind that goes on.
//
// For tools/compare, CARVE_ONLY_BUG=SECONDS makes it run just the bug, in the test's
// own process, with no options and for at most that long.
void expect_caught(const std::function<bool(bool bug)>& run, const std::string& first_line,
                   const std::string& detail = "", terms given = {});

}  // namespace corpus
