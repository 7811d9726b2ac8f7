// Plain and volatile accesses that CUDA code has always used as atomic ones:
// - a volatile load that a loop polls;
// - a volatile store straight after a fence;
// - the load that gives a compare-and-swap its first guess.
// Any other volatile access is plain.
#pragma once

#include "flow.hpp"
#include "origins.hpp"
#include "places.hpp"

namespace carve::rewriter {

// Whether it only loads, or its result decides a branch or goes to another function.
bool may_be_awaited(const flow& function, int atomic);

// Changes the kind of those steps.
void mark_atomic_idioms(flow& function, const origins& traced, const std::vector<place>& places);

}  // namespace carve::rewriter
