# What find_package(mrlab) reads. It gives the targets mrlab::kit and mrlab::phoenix.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(PkgConfig)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
include("${CMAKE_CURRENT_LIST_DIR}/mrlabTargets.cmake")
