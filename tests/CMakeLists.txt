find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Host code only: optimising it would double the time that the tests take to build.
set(CMAKE_CUDA_FLAGS_RELEASE -O0)
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")  # for the packed folder
if(CMAKE_CUDA_COMPILER_ID STREQUAL Clang)
  string(APPEND CMAKE_CUDA_FLAGS_RELEASE " -Xarch_device -O3")
endif()

# One copy of GoogleTest for all programs keeps the packed folder small.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(shared_gtest SHARED "${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp")
target_link_libraries(shared_gtest PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_FILE:GTest::gmock>,$<TARGET_FILE:GTest::gtest>>")
set_target_properties(shared_gtest PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

function(carve_test name mode)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE carve::${mode} support shared_gtest GTest::gmock_main)
  target_link_options(${name} PRIVATE $<HOST_LINK:-no-pie>)  # no relocations in the packed folder
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

# The same sources again with other flags, which the linter need not see twice.
function(carve_variant_test name mode)
  carve_test(${name} ${mode} ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Sets `name` to one file that includes all the others. Most of a test file's time goes on headers.
function(carve_join name)
  list(APPEND joined_files ${ARGN})
  list(TRANSFORM ARGN PREPEND "#include \"${CMAKE_CURRENT_SOURCE_DIR}/")
  list(TRANSFORM ARGN APPEND "\"\n")
  list(JOIN ARGN "" lines)
  set(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.joined.cu")
  file(CONFIGURE OUTPUT "${${name}}" CONTENT "@lines@" @ONLY)
  return(PROPAGATE ${name} joined_files)
endfunction()

function(carve_glob name pattern)
  file(GLOB ${name} CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${pattern})
  return(PROPAGATE ${name})
endfunction()

carve_glob(host_cuda_tests host/*.cu)
carve_join(host_cuda_tests ${host_cuda_tests})
carve_glob(host_tests host/*.cpp)
list(REMOVE_ITEM host_tests host/sass_test.cpp)
carve_test(test_host debug ${host_cuda_tests} ${host_tests})
target_include_directories(test_host PRIVATE ../src)

carve_join(cxx17_tests host/layout_test.cu host/views_test.cu)
carve_variant_test(test_cxx17 release ${cxx17_tests})
set_target_properties(test_cxx17 PROPERTIES CUDA_STANDARD 17)
# They run no kernel.
set_target_properties(test_host test_cxx17 PROPERTIES CUDA_ARCHITECTURES 80-virtual)

carve_test(test_sass release host/sass_test.cpp)
target_link_libraries(test_sass PRIVATE bench_common)
add_dependencies(test_sass demo_listings ampere_listings hopper_listings)

carve_join(view_tests gpu/placement_test.cu gpu/views_test.cu)
carve_join(gpu_tests gpu/placement_test.cu gpu/views_test.cu gpu/launch_test.cu gpu/copy_test.cu)
carve_variant_test(test_gpu_release release ${gpu_tests})
carve_test(test_gpu_debug debug ${gpu_tests})

# Any later GPU runs this through the driver's compiler.
carve_variant_test(test_gpu_sm75 release gpu/copy_test.cu)
set_target_properties(test_gpu_sm75 PROPERTIES CUDA_ARCHITECTURES 75-virtual)

add_library(mixed_modes_release OBJECT gpu/mixed_modes_release.cu)
target_link_libraries(mixed_modes_release PRIVATE carve::release)
carve_variant_test(test_gpu_separate_release release ${view_tests})
carve_variant_test(test_gpu_separate_debug debug ${view_tests} gpu/mixed_modes_test.cu $<TARGET_OBJECTS:mixed_modes_release>)
foreach(target mixed_modes_release test_gpu_separate_release test_gpu_separate_debug)
  set_target_properties(${target} PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  target_compile_options(${target} PRIVATE -G)
endforeach()

carve_glob(hopper_tests hopper/*.cu)
carve_join(hopper_tests ${hopper_tests})
carve_variant_test(test_hopper_release release ${hopper_tests})
carve_test(test_hopper_debug debug ${hopper_tests})

# tools/toolchains builds it, with each compiler.
add_library(every_architecture OBJECT EXCLUDE_FROM_ALL every_architecture.cu)
target_link_libraries(every_architecture PRIVATE carve::debug)
set(architectures 75-real 80-real 86-real 89-real 90-real)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100-real 120-real)
else()
  list(APPEND architectures 70-real)
endif()
set_target_properties(every_architecture PROPERTIES CUDA_STANDARD 17 CUDA_ARCHITECTURES "${architectures}")

# The corpus reads its own sources, to see that a report names a marked line.
carve_glob(corpus corpus/*.cu)
carve_glob(plain_corpus sanitize/*.cu)
foreach(source IN LISTS corpus plain_corpus)
  configure_file("${source}" "${carve_data_dir}/${source}" COPYONLY)
endforeach()
add_library(corpus_expectations OBJECT corpus/expectations.cpp)
target_link_libraries(corpus_expectations PRIVATE support GTest::gmock)
carve_glob(hopper_corpus corpus/hopper_*.cu)
list(REMOVE_ITEM corpus ${hopper_corpus})
carve_join(corpus ${corpus})
carve_join(hopper_corpus ${hopper_corpus})
carve_test(test_corpus debug ${corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_test(test_hopper_corpus debug ${hopper_corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_for_hopper(test_hopper_release test_hopper_debug test_hopper_corpus)

# The checker is specialised to what a module uses, so only files that use the same are joined.
carve_join(operand_bugs sanitize/addresses.cu sanitize/options.cu sanitize/unwritten.cu)
carve_join(race_bugs sanitize/launches.cu sanitize/races.cu sanitize/idioms.cu)
carve_join(bulk_bugs sanitize/bulk_copies.cu sanitize/tensor_copies.cu sanitize/shortcuts.cu sanitize/timing.cu)
carve_join(cluster_bugs sanitize/clusters.cu sanitize/cluster_rings.cu)
carve_join(library_uses sanitize/libraries.cu sanitize/matrices.cu)
set(newer_corpus sanitize/libcudacxx.cu sanitize/mbarriers.cu sanitize/wgmma.cu)
list(REMOVE_ITEM plain_corpus ${joined_files} ${newer_corpus})
carve_test(test_sanitize sanitize ${operand_bugs} ${race_bugs} ${plain_corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_test(test_sanitize_hopper sanitize ${bulk_bugs} ${cluster_bugs} ${library_uses} ${newer_corpus}
           $<TARGET_OBJECTS:corpus_expectations>)
carve_for_hopper(test_sanitize_hopper)
# Reports need no line tables, and the PTX that comes with them would fill the packed folder.
target_compile_options(test_sanitize_hopper PRIVATE -Xptxas=--suppress-debug-info)
carve_join(separate_races sanitize/addresses.cu sanitize/races.cu sanitize/idioms.cu)
carve_join(separate_copies sanitize/cp_async.cu sanitize/mbarriers.cu)
carve_variant_test(test_sanitize_separate sanitize ${separate_races} ${separate_copies} $<TARGET_OBJECTS:corpus_expectations>)
set_target_properties(test_sanitize_separate PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 90)
target_compile_options(test_sanitize_separate PRIVATE -G)
target_compile_definitions(test_sanitize_separate PRIVATE BUILT_FOR_HOPPER_ALONE)

# The same bugs from plain nvcc, for tools/compare. The files left out test carve itself: its arenas,
# its options, its quick paths and timing, its silence on libraries, and one race under many kinds
# of launch.
function(carve_plain_twin name)
  list(TRANSFORM ARGN REPLACE .+ "sanitize/\\0.cu")
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN} $<TARGET_OBJECTS:corpus_expectations>)
  target_link_libraries(${name} PRIVATE support GTest::gmock_main)
  target_compile_options(${name} PRIVATE -lineinfo)
  set_target_properties(${name} PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/compare")
endfunction()
carve_plain_twin(plain_sanitize addresses cp_async idioms races unwritten)
carve_plain_twin(plain_sanitize_hopper bulk_copies tensor_copies clusters cluster_rings matrices mbarriers wgmma)
carve_for_hopper(plain_sanitize_hopper)
file(WRITE "${PROJECT_BINARY_DIR}/compare/version" "${PROJECT_VERSION}\n")

add_subdirectory(cutlass)
add_subdirectory(docs)
add_subdirectory(tools)

# nvcc can lose a caller's line and give one of carve's own instead.
add_test(NAME corpus.no_report_can_name_a_header
  COMMAND sh -c "! grep -ao 'include/carve/[a-z_/.]*' \"$@\"" - $<TARGET_FILE:test_corpus> $<TARGET_FILE:test_hopper_corpus>)

# Each file's first line is `// error: ` and a part of the message that it must fail with.
file(GLOB misuses CONFIGURE_DEPENDS compile_fail/*.cu)
foreach(source IN LISTS misuses)
  cmake_path(GET source STEM name)
  file(STRINGS "${source}" message LIMIT_COUNT 1)
  string(REGEX REPLACE "^// error: " "" message "${message}")
  add_test(NAME compile_fail.${name}
    COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++17 -arch=sm_75 -ptx "-I${PROJECT_SOURCE_DIR}/include"
            "-I${CARVE_PFR_INCLUDE_DIR}" "${source}" -o /dev/null)
  set_tests_properties(compile_fail.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*${message}")
endforeach()

# ctest starts the costliest first.
foreach(scenario fetched installed archive missing_pfr modes_do_not_mix)
  add_test(NAME package.${scenario} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/package/${scenario}.sh"
           "${PROJECT_BINARY_DIR}" "${CMAKE_CUDA_COMPILER}")
  set_tests_properties(package.${scenario} PROPERTIES COST 10)
endforeach()
