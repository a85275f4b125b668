mrlab_library(runtime UNITY
  SOURCES app_facts.cc crash_report.cc distributed_job.cc folder.cc inputs.cc interrupts.cc
          output_folder.cc plugin.cc streaming.cc work_folder.cc
  USES kit LINKS ${CMAKE_DL_LIBS} Threads::Threads)

# Each program of a submission has this.
add_library(stack_report OBJECT EXCLUDE_FROM_ALL stack_report.cc)
target_link_libraries(stack_report PUBLIC ${CMAKE_DL_LIBS})

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
add_library(runtime_cli STATIC EXCLUDE_FROM_ALL command_line.cc)
target_include_directories(runtime_cli SYSTEM PRIVATE "${CLI11_INCLUDE_DIR}")
target_compile_definitions(runtime_cli PRIVATE "MRLAB_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(runtime_cli PUBLIC runtime)
target_compile_options(runtime_cli PRIVATE -O0 -g0)  # It runs once, and would take longest to compile.

if(MRLAB_TESTS)
  foreach(flaw old_version no_reduce no_export)
    mrlab_plugin(${flaw} tests testing/flawed_app.cc)
    target_compile_definitions(${flaw} PRIVATE FLAW_${flaw})
  endforeach()
  # For the tests in main/.
  mrlab_plugin(scripted tests testing/scripted_app.cc)
  mrlab_plugin(failing_renames tests testing/failing_renames.cc ${CMAKE_DL_LIBS})
  add_library(careless_job OBJECT EXCLUDE_FROM_ALL testing/careless_job.cc)
  target_link_libraries(careless_job PUBLIC kit_rpc)
  target_compile_options(careless_job PRIVATE -O0)
  foreach(program mrcoordinator mrworker)
    add_executable(careless_${program} EXCLUDE_FROM_ALL)
    target_link_libraries(careless_${program} PRIVATE ${program}_main careless_job)
    set_target_properties(careless_${program} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  endforeach()
  add_dependencies(tests scripted failing_renames careless_mrcoordinator careless_mrworker)
endif()
mrlab_test(runtime_test SOURCES app_facts_test.cc plugin_test.cc streaming_test.cc
  LINKS runtime NEEDS apps old_version no_reduce no_export)
mrlab_fuzzer(streaming_fuzz runtime streaming_fuzz.cc)
