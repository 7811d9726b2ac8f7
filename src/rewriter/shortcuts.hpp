// What spares an access the checker's full path, in a kernel whose block is sure to have a shadow.
// Each starts with the address and the array's bounds set.
#pragma once

#include "workpiece.hpp"

#include <async/mark.hpp>

#include <string>

namespace carve::rewriter {

// Narrows to where the access is not both in its array and known to be written.
void skip_if_written(const workpiece& work, int at, std::uint32_t bytes);

struct quick_reads {
  checker::mark blank;
  std::uint32_t bytes;
  bool may_race;
  std::int64_t stride;
  std::size_t count;
};

// Leaves a checker::read_verdict on all of them in the register `verdict`, if they are in bounds.
void read_quickly(const workpiece& work, int at, const quick_reads& reads,
                  const std::string& verdict);

}  // namespace carve::rewriter
