mrlab_library(runtime UNITY SOURCES plugin.cc streaming.cc USES kit LINKS ${CMAKE_DL_LIBS})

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
endif()
mrlab_test(runtime_test SOURCES plugin_test.cc streaming_test.cc
  LINKS runtime NEEDS wc old_version no_reduce no_export)
mrlab_fuzzer(streaming_fuzz runtime streaming_fuzz.cc)
