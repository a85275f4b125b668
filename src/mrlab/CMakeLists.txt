# What the grader needs before it can compile a submission, which it does by itself.
add_custom_target(grader_plain DEPENDS probe wc indexer mrcoordinator_main mrworker_main runtime_cli kit_rpc)

set(includes "$<TARGET_PROPERTY:kit_rpc,INTERFACE_INCLUDE_DIRECTORIES>")
set(defines "$<TARGET_PROPERTY:kit_rpc,INTERFACE_COMPILE_DEFINITIONS>")
separate_arguments(user_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
separate_arguments(user_link_flags NATIVE_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
foreach(flavour plain asan tsan)
  string(REPLACE _plain "" suffix "_${flavour}")
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/grader/${flavour}.toolchain" CONTENT
"compiler=${CMAKE_CXX_COMPILER};${user_flags};-std=c++20;-O0;-g1;-pthread;${flags_${flavour}}
includes=${includes}
system_includes=${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
defines=${defines}
mrcoordinator=$<TARGET_OBJECTS:mrcoordinator_main>
mrworker=$<TARGET_OBJECTS:mrworker_main>
libraries=$<TARGET_FILE:runtime>;$<TARGET_FILE:kit_rpc${suffix}>;$<TARGET_FILE:kit${suffix}>
shared=$<TARGET_FILE:runtime_cli>;$<TARGET_LINKER_FILE:fmt::fmt>;${ZMQ_LIBRARY}
app_libraries=${hwy_LIBRARY_DIRS};${utf8proc_LIBRARY_DIRS}
link_flags=${user_link_flags};-ldl
")
  if(suffix)
    # An empty program: if it cannot run, this host cannot run that sanitizer.
    add_executable(canary${suffix} EXCLUDE_FROM_ALL execution/canary.cc)
    target_link_libraries(canary${suffix} PRIVATE kit_rpc${suffix})
    set_target_properties(canary${suffix} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/grader")
    add_custom_target(grader${suffix} DEPENDS grader_plain canary${suffix})
  endif()
endforeach()

# The grader compiles the checkpoints against each submission. This is for editors and clang-tidy.
add_library(checkpoints OBJECT EXCLUDE_FROM_ALL
  student/stages/scheduling.cc student/stages/simulation.cc student/stages/tasks.cc)
target_link_libraries(checkpoints PRIVATE kit_rpc)
