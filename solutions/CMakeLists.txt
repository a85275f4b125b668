mrlab_submission(solution reference solutions/reference solution)

mrlab_test(reference_test SOURCES reference/scheduler_test.cc LINKS reference NEEDS solution)
