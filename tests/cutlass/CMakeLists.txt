find_path(CUTLASS_INCLUDE_DIR cutlass/cutlass.h HINTS "${PROJECT_SOURCE_DIR}/.tools/include" REQUIRED)

# CuTe forces its host code inline: unoptimised it is three times the size, and no quicker to build.
set(CMAKE_CUDA_FLAGS_RELEASE -O1)

carve_test(test_cutlass sanitize gemms_test.cpp multistage.cu warp_specialised.cu)
target_include_directories(test_cutlass SYSTEM PRIVATE "${CUTLASS_INCLUDE_DIR}")
# With its assertions in, ptxas runs CUTLASS's wgmma instructions one at a time.
target_compile_definitions(test_cutlass PRIVATE NDEBUG)
target_compile_options(test_cutlass PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
carve_for_hopper(test_cutlass)
carve_with_checker(test_cutlass)
