mrlab_submission(solution reference solutions/reference solution -O2)

mrlab_test(reference_test SOURCES reference/scheduler_test.cc LINKS reference NEEDS solution)
