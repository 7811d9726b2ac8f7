# carve-nvcc, and the parts that it finds beside itself. The build tree has them as an installed one
# does.
set(stage "${PROJECT_BINARY_DIR}/stage")
file(RELATIVE_PATH parts_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/carve")
cmake_path(ABSOLUTE_PATH parts_from_bin BASE_DIRECTORY "${stage}/bin" NORMALIZE OUTPUT_VARIABLE parts)
file(MAKE_DIRECTORY "${parts}")

file(GLOB rewriter CONFIGURE_DEPENDS ptx/*.cpp rewriter/*.cpp)
add_library(carve_tools STATIC ${rewriter} launcher/command_line.cpp launcher/process.cpp)
target_compile_features(carve_tools PUBLIC cxx_std_20)
target_include_directories(carve_tools PUBLIC . ../device ../include)
target_include_directories(carve_tools SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(carve_tools PRIVATE $<TARGET_FILE:carve_debug>)
add_dependencies(carve_tools carve_debug)
if(NOT carve_developing)  # quicker from cold, but the linter needs each file's own command
  set_target_properties(carve_tools PROPERTIES UNITY_BUILD ON)
endif()

add_executable(carve_cicc launcher/cicc.cpp)
add_executable(carve_nvcc launcher/carve_nvcc.cpp)
target_compile_definitions(carve_nvcc PRIVATE CARVE_PARTS_FROM_BIN="${parts_from_bin}")
target_link_libraries(carve_cicc PRIVATE carve_tools)
target_link_libraries(carve_nvcc PRIVATE carve_tools)
# $<0:> keeps a generator with several configurations from adding a folder.
set_target_properties(carve_cicc PROPERTIES OUTPUT_NAME cicc RUNTIME_OUTPUT_DIRECTORY "${parts}$<0:>")
set_target_properties(carve_nvcc PROPERTIES
  OUTPUT_NAME carve-nvcc EXPORT_NAME nvcc RUNTIME_OUTPUT_DIRECTORY "${stage}/bin$<0:>")
add_executable(carve::nvcc ALIAS carve_nvcc)

# In conda's toolkit, the nvcc that CMake derives from the compiler is a link that finds no headers.
set(nvcc "$<IF:$<STREQUAL:${CMAKE_CUDA_COMPILER_ID},NVIDIA>,${CMAKE_CUDA_COMPILER},${CUDAToolkit_NVCC_EXECUTABLE}>")
set(host_compiler "$<IF:$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>,${CMAKE_CUDA_HOST_COMPILER},${CMAKE_CXX_COMPILER}>")
file(GLOB_RECURSE checker CONFIGURE_DEPENDS ../device/* ../include/carve/debug/mail.cuh ../include/carve/debug/record.hpp)
add_custom_command(OUTPUT "${parts}/checker.ptx"
  COMMAND "${nvcc}" -ccbin "${host_compiler}" -std=c++17 -arch=compute_75
          -rdc=true -ptx "$<$<BOOL:${carve_developing}>:-Werror=all-warnings>" "-I${PROJECT_SOURCE_DIR}/include"
          "${PROJECT_SOURCE_DIR}/device/hooks.cu" -o "${parts}/checker.ptx"
  DEPENDS ${checker} COMMAND_EXPAND_LISTS VERBATIM)

# The host library as one object with weak symbols.
add_custom_command(OUTPUT "${parts}/carve_runtime.o" "${parts}/libcarve_runtime.a"
  COMMAND "${CMAKE_LINKER}" -r --whole-archive $<TARGET_FILE:carve_debug> -o carve_runtime.o
  COMMAND "${CMAKE_OBJCOPY}" --strip-debug --wildcard --weaken-symbol=*carve* carve_runtime.o
  COMMAND "${CMAKE_AR}" rcs libcarve_runtime.a carve_runtime.o
  WORKING_DIRECTORY "${parts}" DEPENDS carve_debug VERBATIM)

add_custom_command(OUTPUT "${parts}/prelude.h"
  COMMAND "${CMAKE_COMMAND}" "-DTEMPLATE=${CMAKE_CURRENT_SOURCE_DIR}/launcher/prelude.h.in"
          "-DOUTPUT=${parts}/prelude.h" "-DNM=${CMAKE_NM}" "-DRUNTIME=${parts}/carve_runtime.o"
          "-DPARTS=${parts}/checker.ptx;${parts}/cicc" "-DCUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/launcher/make_prelude.cmake"
  DEPENDS carve_cicc "${parts}/checker.ptx" "${parts}/carve_runtime.o" launcher/prelude.h.in
          launcher/make_prelude.cmake
  VERBATIM)
add_custom_target(carve_nvcc_parts DEPENDS "${parts}/prelude.h")
add_dependencies(carve_nvcc carve_nvcc_parts)
add_dependencies(carve_sanitize carve_nvcc)
set(carve_parts_dir "${parts}" PARENT_SCOPE)
set(carve_nvcc_path "${stage}/bin/carve-nvcc" PARENT_SCOPE)
