// The checks that go with asynchronous copies, wgmma, and the waits for their groups.
#pragma once

#include "workpiece.hpp"

namespace carve::rewriter {

// These two do not write the statement.
void check_copy(const workpiece& work, int at);
void check_product(const workpiece& work, int at);

void rewrite_group(const workpiece& work, int at);

}  // namespace carve::rewriter
