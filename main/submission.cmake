# How a submission is compiled, and how programs are made of it. The rules are written only here.
# src/mrlab/execution/build.py follows them, both for `make` and for the grader.
set(grader_folder "${PROJECT_BINARY_DIR}/grader")
file(CONFIGURE OUTPUT "${grader_folder}/empty.cc" CONTENT "")
separate_arguments(user_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")

# No optimisation, so that a debugger shows every call and every variable.
set(submission_flags ${user_flags} -std=c++20 -O0 -g -pthread ${warnings} -DMSGPACK_NO_BOOST)
set(library_includes "${CPPZMQ_INCLUDE_DIR}" "${MSGPACK_INCLUDE_DIR}")
get_target_property(fmt_includes fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(fmt_defines fmt::fmt INTERFACE_COMPILE_DEFINITIONS)
list(APPEND library_includes ${fmt_includes})
list(REMOVE_ITEM library_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(REMOVE_DUPLICATES library_includes)
list(TRANSFORM library_includes PREPEND -isystem OUTPUT_VARIABLE include_flags)
list(APPEND submission_flags ${include_flags})
if(fmt_defines)
  list(TRANSFORM fmt_defines PREPEND -D)
  list(APPEND submission_flags ${fmt_defines})
endif()

# The compiler runs beside the folders kit and mr, and lists the files that it reads.
set(stage_flags -I. -Imr -MD -MF compiler.d -Werror=return-type)

foreach(flavour plain asan tsan)
  add_custom_target(compile_${flavour})  # What a submission needs before it can be compiled.
  add_custom_target(grader_${flavour})   # All that the grader may ask for.
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND stage_flags -Wa,--MD,assembler.d)
  # For members that get no first value. execution/diagnostics.py drops the rest of what it says.
  list(APPEND stage_flags -Weffc++)
  # Two thirds of the time to compile a student's file would go into this header.
  set(precompiled_plain grader/rpc.h.gch)
  add_custom_command(OUTPUT "${PROJECT_BINARY_DIR}/${precompiled_plain}"
    COMMAND "${CMAKE_CXX_COMPILER}" ${submission_flags} "-I${PROJECT_SOURCE_DIR}/src"
            -x c++-header -include kit/rpc.h grader/empty.cc
            -MD -MF grader/rpc.h.d -o ${precompiled_plain}
    DEPFILE "${grader_folder}/rpc.h.d" WORKING_DIRECTORY "${PROJECT_BINARY_DIR}"
    COMMENT "Precompiling kit/rpc.h" VERBATIM)
  add_custom_target(precompiled DEPENDS "${PROJECT_BINARY_DIR}/${precompiled_plain}")
  add_dependencies(compile_plain precompiled)
endif()

foreach(flavour plain asan tsan)
  file(GENERATE OUTPUT "${grader_folder}/${flavour}.toolchain" CONTENT
"compiler=${CMAKE_CXX_COMPILER};${submission_flags};${flags_${flavour}};${stage_flags}
precompiled=${precompiled_${flavour}}
folders=${library_includes};${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES};${hwy_LIBRARY_DIRS};${utf8proc_LIBRARY_DIRS}
libraries=$<TARGET_LINKER_FILE:fmt::fmt>;${ZMQ_LIBRARY}
")
endforeach()

# mrlab_program(NAME [USES mrlab_library...] [LINKS other...] [NEEDS target...]) describes a program
# that Builder.program(submission, NAME, flavour) links from a submission's objects.
#   USES   libraries that are taken in the program's flavour
#   LINKS  what is the same in every flavour: object libraries, other libraries and linker flags
#   NEEDS  targets that must exist when it runs, such as apps
# The target link_NAME_FLAVOUR builds all of those, and writes the link command to a file.
function(mrlab_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;NEEDS")
  foreach(flavour plain asan tsan)
    set(target link_${name}_${flavour})
    string(REPLACE _plain "" suffix _${flavour})
    list(TRANSFORM arg_USES APPEND "${suffix}" OUTPUT_VARIABLE uses)
    add_executable(${target}_command EXCLUDE_FROM_ALL "${grader_folder}/empty.cc")
    target_link_libraries(${target}_command PRIVATE ${uses} ${arg_LINKS} stack_report Threads::Threads)
    target_link_options(${target}_command PRIVATE ${flags_${flavour}})
    set_target_properties(${target}_command PROPERTIES
      CXX_LINKER_LAUNCHER "sh;${PROJECT_SOURCE_DIR}/main/record-link" EXPORT_COMPILE_COMMANDS OFF
      OUTPUT_NAME ${target}.command RUNTIME_OUTPUT_DIRECTORY "${grader_folder}")
    add_custom_target(${target})
    add_dependencies(${target} ${target}_command compile_${flavour} ${arg_NEEDS})
    add_dependencies(grader_${flavour} ${target})
  endforeach()
endfunction()

# mrlab_submission(TARGET LIBRARY FOLDER OUTPUT [-O2]): TARGET builds the sources in FOLDER into
# OUTPUT/mrcoordinator and OUTPUT/mrworker. LIBRARY is the same code for editors and unit tests.
function(mrlab_submission target library folder output)
  add_custom_target(${target}
    COMMAND sh main/run-python mrlab.execution.for_make "${PROJECT_BINARY_DIR}" "${folder}"
            "${PROJECT_BINARY_DIR}/${output}" ${ARGN}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMENT "Building ${folder}, if it has changed" VERBATIM)
  add_dependencies(${target} link_mrcoordinator_plain link_mrworker_plain)

  add_library(${library} OBJECT EXCLUDE_FROM_ALL "${grader_folder}/empty.cc")
  mrlab_glob(names "${PROJECT_SOURCE_DIR}/${folder}" *.c*)
  foreach(name IN LISTS names)  # No odd name there may stop CMake, which every submission needs.
    set(file "${PROJECT_SOURCE_DIR}/${folder}/${name}")
    if(name MATCHES "^[A-Za-z0-9_-]+\\.(cc|cpp|cxx)$" AND EXISTS "${file}")
      target_sources(${library} PRIVATE "${file}")
    endif()
  endforeach()
  target_include_directories(${library} PRIVATE "${PROJECT_SOURCE_DIR}/${folder}")
  target_link_libraries(${library} PUBLIC kit_rpc)
endfunction()
