# Settings for carve's own tests, benchmarks and examples.

enable_testing()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20 CACHE STRING "With 17, only the targets that tools/toolchains names compile")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake learned it in 3.25.2
set(by_nvcc "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>")
add_compile_options("$<IF:${by_nvcc},-Xcompiler=-Wall$<COMMA>-Wextra$<COMMA>-Werror,-Wall;-Wextra;-Werror>")
# Under -G, nvcc 13.0 warns "Function too large" on some runs of one command and not on others. The
# targets that use it are the separable ones.
add_compile_options(
  "$<$<AND:${by_nvcc},$<NOT:$<BOOL:$<TARGET_PROPERTY:CUDA_SEPARABLE_COMPILATION>>>>:-Werror=all-warnings>")
# These keep the packed folder small.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_compile_options("$<${by_nvcc}:-Xfatbin=-compress-all;--compress-mode=size>")
  add_link_options("$<DEVICE_LINK:-Xfatbin=-compress-all;--compress-mode=size>")
endif()
add_link_options("$<HOST_LINK:LINKER:--gc-sections,-z,noseparate-code>")
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)

foreach(target carve_debug carve_tools carve_cicc carve_nvcc)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror)
endforeach()

# Everything that runs goes in one folder, which `./dev pack` copies.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(carve_data_dir "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/data")
file(MAKE_DIRECTORY "${carve_data_dir}")
configure_file(tools/run "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/run" COPYONLY)

# wgmma is in sm_90a alone.
function(carve_for_hopper)
  set_target_properties(${ARGN} PROPERTIES CUDA_ARCHITECTURES 90a-real)
endfunction()

# Compiles a target's CUDA files with carve-nvcc, though it does not link carve::sanitize. Their
# depfiles name its prelude, which changes with it.
function(carve_with_checker target)
  set_target_properties(${target} PROPERTIES CUDA_COMPILER_LAUNCHER "${carve_nvcc_path}")
  add_dependencies(${target} carve_nvcc)
endfunction()

add_library(support INTERFACE)
target_include_directories(support INTERFACE "${PROJECT_SOURCE_DIR}/tests/support")
target_link_libraries(support INTERFACE CUDA::cudart)
