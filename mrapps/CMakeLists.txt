pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

add_library(app_runs STATIC EXCLUDE_FROM_ALL common/runs.cc)
target_include_directories(app_runs PUBLIC .)
target_link_libraries(app_runs PUBLIC kit PkgConfig::hwy)
add_library(app_text STATIC EXCLUDE_FROM_ALL common/text.cc)
target_link_libraries(app_text PUBLIC app_runs PkgConfig::utf8proc)

# Each .cc file here becomes build/mrapps/NAME.so, so a new app needs no line in this file.
add_custom_target(apps ALL)
mrlab_glob(sources "${CMAKE_CURRENT_SOURCE_DIR}" *.cc CONFIGURE_DEPENDS)
foreach(source IN LISTS sources)
  get_filename_component(app "${source}" NAME_WE)
  mrlab_plugin(${app} mrapps "${source}" app_text)
  add_dependencies(apps ${app})
endforeach()
target_link_libraries(grep PRIVATE PkgConfig::re2)

mrlab_test(apps_test SOURCES apps_test.cc LINKS app_text runtime NEEDS apps)

if(TARGET phoenix)
  add_dependencies(phoenix apps)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/phoenix/CMakeLists.txt")
    add_subdirectory(phoenix)
  endif()
endif()
