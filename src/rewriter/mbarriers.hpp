// Writes each operation on an mbarrier with its checks.
#pragma once

#include "workpiece.hpp"

namespace carve::rewriter {

// At the start of the body.
void prepare_waits(const workpiece& work);

// The function's size if it has none.
int first_wait(const flow& function);

// At a block barrier before that. Until a kernel passes one, its first try that fails is told at
// once, as the mbarrier may have had no init.
void trust_inits(const workpiece& work, int at);

void rewrite_mbarrier(const workpiece& work, int at);

}  // namespace carve::rewriter
