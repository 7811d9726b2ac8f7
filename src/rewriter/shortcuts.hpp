// What spares an access the checker's full path, in a kernel whose block is sure to have a shadow.
// Each starts with the address and the array's bounds set.
#pragma once

#include "runs.hpp"
#include "workpiece.hpp"

#include <async/mark.hpp>

#include <string>

namespace carve::rewriter {

// Narrows to where the access is not both in its array and known to be written.
void skip_if_written(const workpiece& work, int at, std::uint32_t bytes);

// For accesses of `bytes` that start up to `span` after the address. The hook's first arguments are
// the handle, the thread and the address.
void call_if_in_bounds(const workpiece& work, int at, std::uint32_t bytes, std::int64_t span,
                       const std::string& verdict, const char* hook, const std::string& arguments);

struct quick_run {
  const access_run& run;
  checker::mark blank;
  std::uint32_t bytes;
  bool may_race;
};

// Whether the kernel's only copies are bulk ones. Its stores can then be checked in runs too.
bool has_only_bulk_copies(const workpiece& work);

// At the run's first access, with the address of its lowest. If all are in bounds, it sets the
// run's verdict: a checker::read_verdict, or whether its stores are done.
void check_run_quickly(const workpiece& work, const quick_run& quick);

}  // namespace carve::rewriter
