find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Host code only: optimising it would double the time that the tests take to build.
set(CMAKE_CUDA_FLAGS_RELEASE -O0)

# One copy of GoogleTest for all programs keeps the packed folder small.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(shared_gtest SHARED "${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp")
target_link_libraries(shared_gtest PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_FILE:GTest::gmock>,$<TARGET_FILE:GTest::gtest>>")
set_target_properties(shared_gtest PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

function(carve_test name mode)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE carve::${mode} support shared_gtest GTest::gmock_main)
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

# The same sources again with other flags, which the linter need not see twice.
function(carve_variant_test name mode)
  carve_test(${name} ${mode} ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

file(GLOB host_tests CONFIGURE_DEPENDS host/*)
carve_test(test_host debug ${host_tests})
target_include_directories(test_host PRIVATE ../src)
target_link_libraries(test_host PRIVATE bench_common)
add_dependencies(test_host demo_listings ampere_listings hopper_listings)

carve_variant_test(test_cxx17 release host/layout_test.cu host/views_test.cu)
set_target_properties(test_cxx17 PROPERTIES CUDA_STANDARD 17)

set(view_tests gpu/placement_test.cu gpu/views_test.cu)
set(gpu_tests ${view_tests} gpu/launch_test.cu gpu/copy_test.cu)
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

file(GLOB hopper_tests CONFIGURE_DEPENDS hopper/*.cu)
carve_variant_test(test_hopper_release release ${hopper_tests})
carve_test(test_hopper_debug debug ${hopper_tests})

add_library(every_architecture OBJECT every_architecture.cu)
target_link_libraries(every_architecture PRIVATE carve::debug)
set_target_properties(every_architecture PROPERTIES
  CUDA_STANDARD 17 CUDA_ARCHITECTURES "75-real;80-real;86-real;89-real;90-real;100-real;120-real")

# The corpus reads its own sources, to see that a report names a marked line.
file(GLOB corpus CONFIGURE_DEPENDS corpus/*.cu)
file(GLOB plain_corpus CONFIGURE_DEPENDS sanitize/*.cu)
foreach(source IN LISTS corpus plain_corpus)
  file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
  configure_file("${source}" "${carve_data_dir}/${name}" COPYONLY)
endforeach()
add_library(corpus_expectations OBJECT corpus/expectations.cpp)
target_link_libraries(corpus_expectations PRIVATE support GTest::gmock)
file(GLOB hopper_corpus corpus/hopper_*.cu)
list(REMOVE_ITEM corpus ${hopper_corpus})
carve_test(test_corpus debug ${corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_test(test_hopper_corpus debug ${hopper_corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_for_hopper(test_hopper_release test_hopper_debug test_hopper_corpus)

list(TRANSFORM plain_corpus REPLACE ".*/" "sanitize/")
set(newer_corpus ${plain_corpus})
list(FILTER newer_corpus INCLUDE REGEX "/(bulk_copies|clusters|libcudacxx|libraries|matrices|mbarriers|wgmma)[.]cu")
list(REMOVE_ITEM plain_corpus ${newer_corpus})
carve_test(test_sanitize sanitize ${plain_corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_test(test_sanitize_hopper sanitize ${newer_corpus} $<TARGET_OBJECTS:corpus_expectations>)
carve_for_hopper(test_sanitize_hopper)
carve_variant_test(test_sanitize_separate sanitize sanitize/addresses.cu sanitize/races.cu sanitize/idioms.cu
                   sanitize/cp_async.cu sanitize/mbarriers.cu $<TARGET_OBJECTS:corpus_expectations>)
set_target_properties(test_sanitize_separate PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 90)
target_compile_options(test_sanitize_separate PRIVATE -G)
foreach(target test_sanitize test_sanitize_hopper test_sanitize_separate)
  carve_with_checker(${target})
endforeach()

# The same bugs from plain nvcc, for tools/compare. The files left out test carve itself: its arenas,
# its options, its silence on libraries, and one race under many kinds of launch.
function(carve_plain_twin name)
  list(FILTER ARGN EXCLUDE REGEX "/(arenas|launches|libcudacxx|libraries|options)[.]cu")
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN} $<TARGET_OBJECTS:corpus_expectations>)
  target_link_libraries(${name} PRIVATE support GTest::gmock_main)
  target_compile_options(${name} PRIVATE -lineinfo)
  set_target_properties(${name} PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/compare")
endfunction()
carve_plain_twin(plain_sanitize ${plain_corpus})
carve_plain_twin(plain_sanitize_hopper ${newer_corpus})
carve_for_hopper(plain_sanitize_hopper)
file(WRITE "${PROJECT_BINARY_DIR}/compare/version" "${PROJECT_VERSION}\n")

add_subdirectory(cutlass)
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

foreach(scenario installed modes_do_not_mix)
  add_test(NAME package.${scenario}
    COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/package/${scenario}.sh" "${PROJECT_SOURCE_DIR}" "${CMAKE_CUDA_COMPILER}")
endforeach()
