// Finds where a few lanes step aside to issue a copy or an arrival. The hooks there have atomics,
// at which the rest of the warp goes on alone, and each piece would then run all later checks
// itself.
#pragma once

#include "flow.hpp"

#include <map>

namespace carve::rewriter {

// From each detour's first statement to the first after it. Nothing in one waits for another
// thread, and it has no other way in or out, so a warp can safely be made to meet again there.
std::map<int, int> find_detours(const flow& function);

}  // namespace carve::rewriter
