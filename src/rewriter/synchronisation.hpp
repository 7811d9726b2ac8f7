// Writes each barrier, shuffle and vote with its checks.
#pragma once

#include "workpiece.hpp"

namespace carve::rewriter {

// That the lane is in its own mask. It needs no shadow, and does not write the statement.
void check_mask(const workpiece& work, int at);

void rewrite_active_mask(const workpiece& work, int at);
void rewrite_block_barrier(const workpiece& work, int at);
void rewrite_named_barrier(const workpiece& work, int at);
void rewrite_cluster_barrier(const workpiece& work, int at);

}  // namespace carve::rewriter
