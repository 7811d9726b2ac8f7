// Writes each operation on an mbarrier with its checks.
#pragma once

#include "workpiece.hpp"

namespace carve::rewriter {

void rewrite_mbarrier(const workpiece& work, int at);

}  // namespace carve::rewriter
