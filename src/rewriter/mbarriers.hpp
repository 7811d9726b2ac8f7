// Writes each operation on an mbarrier with its checks.
#pragma once

#include "workpiece.hpp"

namespace carve::rewriter {

// At the start of the body.
void prepare_waits(const workpiece& work);

void rewrite_mbarrier(const workpiece& work, int at);

}  // namespace carve::rewriter
