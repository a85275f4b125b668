add_custom_target(grader_apps DEPENDS probe wc indexer)
add_dependencies(grader_plain grader_apps)

foreach(flavour asan tsan)
  # An empty program: if it cannot run, this host cannot run that sanitizer.
  add_executable(canary_${flavour} EXCLUDE_FROM_ALL execution/canary.cc)
  target_compile_options(canary_${flavour} PRIVATE ${flags_${flavour}})
  target_link_options(canary_${flavour} PRIVATE ${flags_${flavour}})
  set_target_properties(canary_${flavour} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${grader_folder}")
  add_dependencies(grader_${flavour} grader_plain canary_${flavour})
endforeach()

find_library(GTEST_LIBRARY gtest REQUIRED)
mrlab_program(checkpoints USES kit_rpc runtime LINKS "${GTEST_LIBRARY}")

# For a student's own tests. They may use GoogleMock, and may bring a main function of their own.
find_library(GTEST_MAIN_LIBRARY gtest_main REQUIRED)
find_library(GMOCK_LIBRARY gmock)
set(test_libraries "${GTEST_MAIN_LIBRARY}" "${GMOCK_LIBRARY}" "${GTEST_LIBRARY}")
list(FILTER test_libraries EXCLUDE REGEX "-NOTFOUND$")
mrlab_program(unit_tests USES kit_rpc runtime LINKS ${test_libraries})

# The grader compiles the checkpoints against each submission. This is for editors and clang-tidy.
add_library(checkpoints OBJECT EXCLUDE_FROM_ALL
  student/stages/scheduling.cc student/stages/simulation.cc student/stages/tasks.cc)
target_link_libraries(checkpoints PRIVATE kit_rpc)
