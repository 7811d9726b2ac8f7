// carve's version. The CMake package and carve-nvcc take theirs from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for #if
#define CARVE_VERSION_MAJOR 0
#define CARVE_VERSION_MINOR 2
#define CARVE_VERSION_PATCH 1
// NOLINTEND(modernize-macro-to-enum)

// 10203 for 1.2.3.
#define CARVE_VERSION \
  (CARVE_VERSION_MAJOR * 10000 + CARVE_VERSION_MINOR * 100 + CARVE_VERSION_PATCH)
