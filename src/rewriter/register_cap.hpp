// Keeps the checker from costing a kernel any resident threads, so that a launch which starts
// without it, of 1024 threads or cooperative, starts with it.
#pragma once

#include <ptx/module.hpp>
#include <runtime/catalog.hpp>

#include <string>

namespace carve::rewriter {

// The directive to add to the head of a kernel that uses `registers` unchecked.
std::string register_cap(const ptx::item& kernel, const detail::catalog::function& known,
                         int registers, bool is_relocatable);

// The same for a function that is compiled apart from its callers.
constexpr const char* function_register_cap = ".local_maxnreg 32\n";

}  // namespace carve::rewriter
