// The sm80 GEMM: three stages of cp.async, ldmatrix and mma.
#include "gemms.hpp"

#include <cutlass/gemm/device/gemm.h>

namespace gemms {

bool multistage(const operands& data) {
  using cutlass::half_t;
  using cutlass::gemm::GemmShape;
  using cutlass::layout::ColumnMajor;
  using cutlass::layout::RowMajor;
  using gemm = cutlass::gemm::device::Gemm<
      half_t, RowMajor, half_t, ColumnMajor, float, RowMajor, float, cutlass::arch::OpClassTensorOp,
      cutlass::arch::Sm80, GemmShape<64, 64, 32>, GemmShape<32, 32, 32>, GemmShape<16, 8, 16>,
      cutlass::epilogue::thread::LinearCombination<float, 4, float, float>,
      cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3>;
  const gemm::Arguments arguments({data.m, data.n, data.k},
                                  {reinterpret_cast<const half_t*>(data.a), data.k},
                                  {reinterpret_cast<const half_t*>(data.b), data.k},
                                  {data.c, data.n}, {data.d, data.n}, {1, 1});
  return gemm::can_implement(arguments) == cutlass::Status::kSuccess &&
         gemm()(arguments) == cutlass::Status::kSuccess;
}

}  // namespace gemms
