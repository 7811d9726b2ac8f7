// What carve-nvcc costs on grids 16 times the usual size, where sampling pays most.
#pragma once

namespace bench {

// Prints each kernel's ratio. Throws if its result differs from its twin's.
void time_large_grids();

}  // namespace bench
