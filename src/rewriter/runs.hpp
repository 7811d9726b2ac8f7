// Finds accesses that one call can check together: evenly spaced, off one base, with nothing
// between them that orders threads or starts a copy. An unrolled loop over a stage is mostly these.
#pragma once

#include "flow.hpp"
#include "origins.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace carve::rewriter {

using accesses_by_offset = std::multimap<std::int64_t, int>;

std::int64_t offset_of(const flow& function, int at);

// Those of one kind that are off one base, with nothing between them. They have no guard.
std::vector<accesses_by_offset> group_by_base(const flow& function,
                                              const std::map<int, std::uint64_t>& kinds);

struct access_run {
  int first;  // statement
  std::size_t count;
  std::int64_t lowest;  // offset
  std::int64_t stride;
  std::string verdict;      // the register that holds what a quick check made of it
  bool has_stores = false;  // to shared memory, between its accesses
};

class run_table {
 public:
  // `kinds` is equal for accesses whose checks differ only in their address.
  run_table(const flow& function, const origins& traced, const std::map<int, std::uint64_t>& kinds);

  // An access that is in none is a run of its own.
  [[nodiscard]] access_run run_of(int at) const;

  // For the start of the body.
  [[nodiscard]] std::string registers() const;

 private:
  const flow& function_;
  std::vector<access_run> runs_;
  std::map<int, std::size_t> numbers_;  // by access
};

}  // namespace carve::rewriter
