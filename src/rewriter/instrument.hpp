// Puts calls to the checker into one function.
#pragma once

#include "cataloguer.hpp"
#include "flow.hpp"

#include <optional>
#include <set>
#include <string>

namespace carve::rewriter {

// What the functions of a module share.
struct module_context {
  cataloguer catalog;
  array_table arrays = {};
  std::string_view dynamic_array = {};
  std::uint32_t traits = 0;  // here, or perhaps in a module that is linked with this one
  bool is_debug = false;     // -G
  bool has_reserved_memory = false;
  std::set<std::string> hooks = {};  // those that were called
};

// The new body, without its braces, or nothing if there is nothing to check.
std::optional<std::string> instrument(const ptx::item& original, module_context& context);

}  // namespace carve::rewriter
