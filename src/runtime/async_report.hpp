// The wording of what the checker saw of copies, mbarriers and clusters.
#pragma once

#include "scene.hpp"

namespace carve::detail {

report async_report(scene& at);

}  // namespace carve::detail
