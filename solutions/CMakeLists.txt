mrlab_submission(reference "${CMAKE_CURRENT_SOURCE_DIR}/reference" solution reference_
                 EXCLUDE_FROM_ALL)
add_custom_target(solution DEPENDS reference_mrcoordinator reference_mrworker)

mrlab_test(reference_test SOURCES reference/scheduler_test.cc LINKS reference NEEDS solution)
