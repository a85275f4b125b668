mrlab_library(kit UNITY
  SOURCES detail/atomic_file.cc detail/groups.cc detail/input_file.cc detail/map_file.cc
          detail/progress.cc detail/record_file.cc
          table/huge_pages.cc table/small_string.cc table/value_list.cc
  LINKS fmt::fmt)
# Apps use these, and must not get the file functions with them: see may_open_files in src/runtime.
set_source_files_properties(table/huge_pages.cc table/small_string.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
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
mrlab_library(kit_rpc UNITY
  SOURCES rpc/client.cc rpc/endpoint.cc rpc/key.cc rpc/message.cc rpc/server.cc
  USES kit LINKS rpc_dependencies)

mrlab_test(kit_test SOURCES detail/files_test.cc detail/groups_test.cc LINKS kit NEEDS wc)
mrlab_test(rpc_test SOURCES rpc/rpc_test.cc rpc/key_test.cc rpc/message_test.cc LINKS kit_rpc)
mrlab_fuzzer(message_fuzz kit_rpc rpc/message_fuzz.cc)
mrlab_fuzzer(record_file_fuzz kit detail/record_file_fuzz.cc)
