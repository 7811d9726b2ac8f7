// Takes from the checker's PTX what a module calls, and makes it local to that module.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace carve::rewriter {

struct spliced {
  std::string ptx;
  std::set<std::string, std::less<>> names;  // that it declares
  // For just one kernel's body. ptxas gives a function standard calls once its address is taken,
  // but compiles all such functions into each kernel that takes any.
  std::string standard_calls;
};

struct recipient {
  std::string_view state;  // the name of the module's
  std::uint32_t possible_flags;
  std::string_view attribute;  // for each function's head
};

spliced splice(std::string_view checker, const std::set<std::string>& hooks, const recipient& into);

}  // namespace carve::rewriter
