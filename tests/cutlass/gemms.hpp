// CUTLASS's GEMMs, apart from the tests so that nvcc need not read GoogleTest as well.
#pragma once

#include <cuda_fp16.h>

namespace gemms {

// d = a * transpose(b) + c, on dense rows in device memory. `n` and `k` are multiples of 8.
struct operands {
  int m;
  int n;
  int k;
  const __half* a;
  const __half* b;
  const float* c;
  float* d;
};

// Each says whether CUTLASS launched its kernel.
bool multistage(const operands& data);
bool warp_specialised(const operands& data);
bool warp_specialised_in_clusters(const operands& data);

}  // namespace gemms
