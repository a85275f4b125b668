add_library(kernels STATIC EXCLUDE_FROM_ALL kernels/bytes.cc kernels/matrices.cc rand.cc)
target_compile_options(kernels PRIVATE -O3)
target_include_directories(kernels PUBLIC .)
target_link_libraries(kernels PUBLIC app_runs)
# The kernels keep arrays of vectors, which Arm's SVE forbids. Such machines have NEON too.
if(hwy_VERSION VERSION_GREATER_EQUAL 1)
  target_compile_definitions(kernels PUBLIC
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()

foreach(example word_count histogram linear_regression string_match kmeans pca matrix_multiply
                reverse_index)
  string(REPLACE _ - program phoenix-${example})
  add_executable(${program} EXCLUDE_FROM_ALL ${example}.cc)
  target_link_libraries(${program} PRIVATE phoenix_program kernels)
  target_compile_options(${program} PRIVATE -O3)
  add_dependencies(phoenix ${program})
endforeach()
target_sources(phoenix-histogram PRIVATE bitmap.cc)

mrlab_test(kernels_test SOURCES kernels_test.cc LINKS kernels)
mrlab_fuzzer(bitmap_fuzz kit bitmap_fuzz.cc bitmap.cc)
