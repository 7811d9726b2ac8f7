// A kernel's second body, as it was compiled. Blocks that are not checked run it at full speed.
#pragma once

#include "flow.hpp"

#include <string>

namespace carve::rewriter {

// Not if an inner scope declares shared memory, which the copy would declare again.
bool can_copy_body(const ptx::item& kernel);

// It follows the checked body, and uses its declarations.
std::string unchecked_body(const flow& kernel);

}  // namespace carve::rewriter
