// The sm90 GEMM: a producer warp's tensor loads, two warpgroups of wgmma, and an epilogue of tensor
// loads and stores. In a square cluster the blocks share A and B by multicast.
#include "gemms.hpp"

#include <cutlass/cutlass.h>
#include <cute/tensor.hpp>

#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

// CUTLASS's one direct call of the driver. Linking libcuda would keep the tests from starting, and
// so from being skipped, where there is none.
extern "C" CUresult cuDriverGetVersion(int* version) {
  return cudaDriverGetVersion(version) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

namespace gemms {
namespace {

using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using tile = cute::Shape<cute::_128, cute::_64, cute::_64>;

template <int Side>
using cluster = cute::Shape<cute::Int<Side>, cute::Int<Side>, cute::_1>;

// It does not depend on the cluster, and one is quicker to compile than two.
using epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, tile, cluster<1>, cutlass::epilogue::collective::EpilogueTileAuto, float,
    float, float, RowMajor, 4, float, RowMajor, 4,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;

template <int Side>
using main_loop = cutlass::gemm::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, half_t, RowMajor, 8, half_t, ColumnMajor, 8, float, tile, cluster<Side>,
    cutlass::gemm::collective::StageCount<3>,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;

template <int Side>
bool multiply(const operands& data) {
  using gemm = cutlass::gemm::device::GemmUniversalAdapter<cutlass::gemm::kernel::GemmUniversal<
      cute::Shape<int, int, int, int>, main_loop<Side>, epilogue>>;
  const auto rows_of = [](std::int64_t size) {
    return cute::make_stride(size, cute::_1{}, std::int64_t{0});
  };
  typename gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                     {data.m, data.n, data.k, 1},
                                     {reinterpret_cast<const half_t*>(data.a), rows_of(data.k),
                                      reinterpret_cast<const half_t*>(data.b), rows_of(data.k)},
                                     {{1, 1}, data.c, rows_of(data.n), data.d, rows_of(data.n)}};
  arguments.hw_info.sm_count = 4;  // so that each block takes several tiles
  return gemm::can_implement(arguments) == cutlass::Status::kSuccess &&
         gemm::get_workspace_size(arguments) == 0 &&
         gemm().run(arguments) == cutlass::Status::kSuccess;
}

}  // namespace

bool warp_specialised(const operands& data) { return multiply<1>(data); }
bool warp_specialised_in_clusters(const operands& data) { return multiply<2>(data); }

}  // namespace gemms
