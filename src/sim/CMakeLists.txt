mrlab_plugin(probe grader "probe/app.cc;probe/link.cc;probe/live.cc;probe/renames.cc" runtime)

add_executable(mrsim EXCLUDE_FROM_ALL
  kernel/child.cc kernel/folder.cc kernel/log.cc kernel/main.cc kernel/network.cc kernel/run.cc)
target_include_directories(mrsim SYSTEM PRIVATE "${MSGPACK_INCLUDE_DIR}")
target_compile_definitions(mrsim PRIVATE MSGPACK_NO_BOOST)
set_target_properties(mrsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${grader_folder}")

add_library(shim OBJECT EXCLUDE_FROM_ALL
  shim/chance.cc shim/clock.cc shim/files.cc shim/process.cc shim/socket.cc shim/streams.cc
  shim/threads.cc shim/trouble.cc shim/unsupported.cc shim/zmq.cc shim/zygote.cc)
target_include_directories(shim SYSTEM PRIVATE "${CPPZMQ_INCLUDE_DIR}")
# The C library's headers would define some of the same functions inline.
target_compile_options(shim PRIVATE -U_FORTIFY_SOURCE)
# Loading a library, and looking up a symbol, would cost each simulated process its own time.
target_link_options(shim INTERFACE -Wl,--as-needed -Wl,-z,now)

add_library(simulated_main OBJECT EXCLUDE_FROM_ALL main.cc probe/app.cc probe/link.cc)
target_link_libraries(simulated_main PRIVATE kit)

foreach(target mrsim shim simulated_main)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_compile_options(${target} PRIVATE -O1 -g0)  # Students wait for these to compile.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  # Editors and clang-tidy still need a command for each file.
  get_target_property(sources ${target} SOURCES)
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${target}_files PRIVATE kit_rpc)
  target_compile_options(${target}_files PRIVATE -U_FORTIFY_SOURCE)
endforeach()

mrlab_program(simulated USES kit_rpc runtime LINKS shim simulated_main NEEDS mrsim)

if(MRLAB_TESTS)  # It runs only in the simulator: see src/mrlab/harness/simulated_test.py.
  add_executable(shim_test EXCLUDE_FROM_ALL shim/shim_test.cc $<TARGET_OBJECTS:rpc_test>)
  target_link_libraries(shim_test PRIVATE shim kit_rpc GTest::gmock_main)
  target_compile_options(shim_test PRIVATE -O0)
  set_target_properties(shim_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_dependencies(shim_test rpc_test mrsim)
  add_dependencies(tests shim_test)
endif()
