find_package(benchmark REQUIRED)
find_program(CUOBJDUMP cuobjdump HINTS "${CUDAToolkit_BIN_DIR}" REQUIRED)

# Builds the kernels as twins and in both modes, and lists the first two's machine code for the demo
# and the SASS test. The list of architectures is the listings', so the same objects serve both.
function(add_kernels family architectures)
  foreach(form twins release debug)
    set(side carved)
    if(form STREQUAL twins)
      set(side twins)
    endif()
    foreach(kernel IN LISTS ARGN)
      set(name bench_${form}_${kernel})
      add_library(${name} OBJECT ${side}/${kernel}.cu)
      set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
      if(side STREQUAL carved)
        target_link_libraries(${name} PRIVATE carve::${form})
      endif()
      list(APPEND objects "$<TARGET_OBJECTS:${name}>")
      if(NOT form STREQUAL debug)
        set(listing "${carve_data_dir}/${side}_${kernel}.sass")
        add_custom_command(OUTPUT "${listing}"
          COMMAND "${CUOBJDUMP}" -sass -res-usage "$<TARGET_OBJECTS:${name}>" > "${listing}"
          COMMAND sed -i -E -e [[s|/\* 0x.*||]] -e [[s/ +/ /g]] -e [[/^ ?$/d]] "${listing}"
          DEPENDS ${name} "$<TARGET_OBJECTS:${name}>" VERBATIM)
        list(APPEND listings "${listing}")
      endif()
    endforeach()
  endforeach()
  add_custom_target(${family}_listings DEPENDS ${listings})
  set(${family}_objects ${objects} PARENT_SCOPE)
endfunction()

add_kernels(demo "80-real;90" gemm)
add_kernels(ampere "80-real;90" reduce transpose histogram stream)
add_kernels(hopper 90a-real bulk_stream stencil wgmma)

# The twins again, unchanged but for the name that they enter under.
foreach(kernel reduce transpose histogram stream gemm bulk_stream stencil wgmma)
  add_library(bench_sanitize_${kernel} OBJECT twins/${kernel}.cu)
  set_target_properties(bench_sanitize_${kernel} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  carve_with_checker(bench_sanitize_${kernel})
  list(APPEND sanitized_objects "$<TARGET_OBJECTS:bench_sanitize_${kernel}>")
endforeach()

carve_for_hopper(bench_sanitize_bulk_stream bench_sanitize_stencil bench_sanitize_wgmma)

add_library(bench_common STATIC problems.cpp sass.cpp)
target_include_directories(bench_common INTERFACE .)
target_link_libraries(bench_common PUBLIC support)

add_executable(bench main.cpp large_grids.cpp launch_cost.cu references/ceilings.cpp references/libcudacxx.cu
                     ${demo_objects} ${ampere_objects} ${hopper_objects} ${sanitized_objects})
add_executable(demo demo.cu ${demo_objects})
add_dependencies(demo demo_listings)
target_link_libraries(bench PRIVATE benchmark::benchmark)
foreach(program bench demo)
  # The debug library, without the definition that would switch these files to debug.
  target_link_libraries(${program} PRIVATE bench_common carve::release $<TARGET_FILE:carve_debug>)
endforeach()
