foreach(program mrsequential mrstream)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} PRIVATE runtime_cli)
endforeach()

if(TARGET phoenix)
  add_executable(mrphoenix EXCLUDE_FROM_ALL mrphoenix.cc)
  target_link_libraries(mrphoenix PRIVATE phoenix_program)
  add_dependencies(phoenix mrphoenix)
endif()

foreach(program mrcoordinator mrworker)
  add_library(${program}_main OBJECT EXCLUDE_FROM_ALL ${program}.cc)
  target_link_libraries(${program}_main PUBLIC runtime_cli kit_rpc)
endforeach()

# mrlab_submission(NAME FOLDER OUTPUT PREFIX) compiles the .cc files in FOLDER as the library NAME,
# and links OUTPUT/mrcoordinator and OUTPUT/mrworker as targets whose names start with PREFIX.
function(mrlab_submission name folder output prefix)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cc")
  list(FILTER sources EXCLUDE REGEX "(_test\\.cc|/\\.[^/]*)$")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PUBLIC kit_rpc)
  foreach(program mrcoordinator mrworker)
    add_executable(${prefix}${program} ${ARGN})
    target_link_libraries(${prefix}${program} PRIVATE ${program}_main ${name})
    set_target_properties(${prefix}${program} PROPERTIES
      OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${output}")
  endforeach()
endfunction()

mrlab_submission(student "${PROJECT_SOURCE_DIR}/src/mr" bin "")
target_compile_options(student PRIVATE -O0 -g)  # For the debugger.
