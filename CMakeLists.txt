cmake_minimum_required(VERSION 3.22)
project(mrlab VERSION 0.1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  execute_process(COMMAND sh main/check-path WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                  ERROR_VARIABLE bad_path)
  if(bad_path)
    message(FATAL_ERROR "${bad_path}")
  endif()
endif()

option(MRLAB_TESTS "Define the GoogleTest targets" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2 -g1)  # Fast, with line numbers, and with assertions left on.
endif()
set(warnings -Wall -Wextra)
add_compile_options(${warnings})

# A conda environment's compiler needs that environment's libraries, and not the system's.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
if(EXISTS "${compiler_folder}/../conda-meta")
  cmake_path(GET compiler_folder PARENT_PATH environment)
  list(PREPEND CMAKE_PREFIX_PATH "${environment}")
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

# Each library comes plain, as NAME_asan, and as NAME_tsan. The last two are built only on demand.
set(flags_asan -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
set(flags_tsan -fsanitize=thread)

# mrlab_library(NAME SOURCES file... [USES mrlab_library...] [LINKS other_target...] [UNITY])
# UNITY compiles the files as one, which reads the headers once and is three times as fast. No two
# of those files may then use the same name, even in an unnamed namespace.
function(mrlab_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNITY" "" "SOURCES;USES;LINKS")
  foreach(flavour "" _asan _tsan)
    add_library(${name}${flavour} STATIC EXCLUDE_FROM_ALL ${arg_SOURCES})
    list(TRANSFORM arg_USES APPEND "${flavour}" OUTPUT_VARIABLE uses)
    target_link_libraries(${name}${flavour} PUBLIC ${uses} ${arg_LINKS})
    target_include_directories(${name}${flavour} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>")
    target_compile_features(${name}${flavour} PUBLIC cxx_std_20)
    if(flavour)
      target_compile_options(${name}${flavour} PRIVATE -O1 PUBLIC ${flags${flavour}})
      target_link_options(${name}${flavour} PUBLIC ${flags${flavour}})
      set_target_properties(${name}${flavour} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    if(arg_UNITY)
      set_target_properties(${name}${flavour} PROPERTIES
        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
    endif()
  endforeach()
  if(arg_UNITY)  # Editors and clang-tidy still need a command for each file.
    add_library(${name}_files OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
    target_link_libraries(${name}_files PRIVATE ${name})
  endif()
endfunction()

# mrlab_test(NAME SOURCES file... LINKS target... [NEEDS target...])
function(mrlab_test name)
  if(NOT MRLAB_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS;NEEDS")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)  # They take longer to compile than to run.
  target_compile_definitions(${name} PRIVATE "BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_dependencies(tests ${name} ${arg_NEEDS})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# mrlab_fuzzer(NAME LIBRARY source...) adds a run to the target `fuzz`, which needs clang. What it
# has learnt stays in NAME.corpus, in the build folder.
function(mrlab_fuzzer name library)
  if(NOT MRLAB_TESTS)
    return()
  endif()
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE ${library}_asan -fsanitize=fuzzer)
  add_custom_target(run_${name} WORKING_DIRECTORY "${PROJECT_BINARY_DIR}"
    COMMAND mkdir -p ${name}.corpus
    COMMAND ${name} ${name}.corpus -max_total_time=${FUZZ_SECONDS} -timeout=10 -use_value_profile=1
            -max_len=400 -artifact_prefix=${name}- 2> ${name}.log || ! tail -n 60 ${name}.log
    COMMAND tail -n 1 ${name}.log
    COMMENT "Fuzzing with ${name}")
  add_dependencies(fuzz run_${name})
endfunction()

# mrlab_plugin(NAME FOLDER source [library...]) makes FOLDER/NAME.so in the build folder.
function(mrlab_plugin name folder source)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE kit ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
endfunction()

# mrlab_glob(VARIABLE FOLDER PATTERN [CONFIGURE_DEPENDS]) lists the names in FOLDER that match,
# but for tests and hidden files.
function(mrlab_glob variable folder pattern)
  string(REGEX REPLACE "([][])" "[\\1]" literal "${folder}")  # Or they would be part of the pattern.
  file(GLOB names ${ARGN} RELATIVE "${folder}" "${literal}/${pattern}")
  list(FILTER names EXCLUDE REGEX "^\\.|_test\\.[a-z]+$")
  set(${variable} ${names} PARENT_SCOPE)
endfunction()

if(MRLAB_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
  add_custom_target(tests)
  add_custom_target(fuzz)
endif()

add_subdirectory(src/kit)
if(EXISTS "${PROJECT_SOURCE_DIR}/src/phoenix/CMakeLists.txt")  # The lab itself does not need it.
  pkg_check_modules(hwloc IMPORTED_TARGET GLOBAL hwloc>=2.1)
  if(hwloc_FOUND)
    add_subdirectory(src/phoenix)
  endif()
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  return()  # Another project gets mrlab::kit and mrlab::phoenix, and needs nothing of the rest.
endif()

if(TARGET phoenix_engine)
  add_custom_target(phoenix)
endif()
add_subdirectory(src/runtime)
add_subdirectory(mrapps)
include(main/submission.cmake)
add_subdirectory(main)
add_subdirectory(src/sim)
add_subdirectory(src/mrlab)
if(EXISTS "${PROJECT_SOURCE_DIR}/solutions/CMakeLists.txt")
  add_subdirectory(solutions)
endif()
if(TARGET phoenix)
  include(src/packaging/install.cmake OPTIONAL)
endif()
