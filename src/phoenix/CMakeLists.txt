mrlab_library(phoenix_engine
  SOURCES splitters.cc task_queues.cc team.cc thread_pool.cc topology.cc
  USES kit LINKS PkgConfig::hwloc Threads::Threads)
add_library(mrlab::phoenix ALIAS phoenix_engine)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_library(phoenix_program STATIC EXCLUDE_FROM_ALL program.cc)
target_link_libraries(phoenix_program PUBLIC phoenix_engine runtime_cli)

foreach(flavour "" _asan _tsan)
  mrlab_test(phoenix_test${flavour} SOURCES engine_test.cc splitters_test.cc team_test.cc LINKS phoenix_engine${flavour})
endforeach()
if(MRLAB_TESTS)  # Or clang-tidy would read each file three times.
  target_sources(phoenix_test PRIVATE detail/mistakes_test.cc)
  set_target_properties(phoenix_test_asan phoenix_test_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
