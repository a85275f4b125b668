mrlab_library(kit
  SOURCES atomic_file.cc groups.cc input_file.cc map_file.cc output_folder.cc plugin.cc progress.cc
          record_file.cc streaming.cc table/huge_pages.cc table/small_string.cc table/value_list.cc
  LINKS fmt::fmt ${CMAKE_DL_LIBS})
add_library(mrlab::kit ALIAS kit)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# RPC is apart, so that apps and the engine link no ZeroMQ.
# msgpack's CMake package has had three names, and cppzmq often has none: look for the headers.
# Through pkg-config, ZeroMQ's flags would change at the second configure, and rebuild everything.
find_library(ZMQ_LIBRARY zmq REQUIRED)
find_path(CPPZMQ_INCLUDE_DIR zmq.hpp REQUIRED)
find_path(MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)
add_library(rpc_dependencies INTERFACE)
target_include_directories(rpc_dependencies SYSTEM INTERFACE
  "${CPPZMQ_INCLUDE_DIR}" "${MSGPACK_INCLUDE_DIR}")
target_compile_definitions(rpc_dependencies INTERFACE MSGPACK_NO_BOOST)
target_link_libraries(rpc_dependencies INTERFACE "${ZMQ_LIBRARY}" Threads::Threads)
mrlab_library(kit_rpc
  SOURCES rpc/client.cc rpc/endpoint.cc rpc/key.cc rpc/message.cc rpc/server.cc
  USES kit LINKS rpc_dependencies)

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
add_library(kit_cli STATIC EXCLUDE_FROM_ALL command_line.cc)
target_include_directories(kit_cli SYSTEM PRIVATE "${CLI11_INCLUDE_DIR}")
target_compile_definitions(kit_cli PRIVATE "MRLAB_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(kit_cli PUBLIC kit)
target_compile_options(kit_cli PRIVATE -O0 -g0)  # It runs once, and would take longest to compile.

if(MRLAB_TESTS)
  foreach(flaw old_version no_reduce no_export)
    mrlab_plugin(${flaw} tests testing/flawed_app.cc)
    target_compile_definitions(${flaw} PRIVATE FLAW_${flaw})
  endforeach()
endif()
mrlab_test(kit_test
  SOURCES files_test.cc groups_test.cc plugin_test.cc streaming_test.cc
  LINKS kit NEEDS wc old_version no_reduce no_export)
mrlab_test(rpc_test SOURCES rpc_test.cc rpc/key_test.cc LINKS kit_rpc)
mrlab_fuzzer(message_fuzz kit_rpc rpc/message_fuzz.cc)
mrlab_fuzzer(record_file_fuzz kit record_file_fuzz.cc)
mrlab_fuzzer(streaming_fuzz kit streaming_fuzz.cc)
