# What `make install` and `make package` hold: the one-machine runners, the apps and the library.
# Nothing of the lab or its solutions is named here.
install(TARGETS mrsequential mrphoenix mrstream DESTINATION bin)
install(FILES src/spark/mrspark.py DESTINATION share/mrlab)
get_target_property(app_names apps MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${app_names} DESTINATION lib/mrlab/apps)  # runtime/plugin.cc looks there.

set_target_properties(phoenix_engine PROPERTIES EXPORT_NAME phoenix)
install(TARGETS kit phoenix_engine EXPORT mrlabTargets DESTINATION lib/mrlab INCLUDES DESTINATION include/mrlab)
install(DIRECTORY src/kit src/phoenix DESTINATION include/mrlab FILES_MATCHING PATTERN "*.h"
        REGEX "/(testing|rpc|rpc\\.h|todo\\.h|kit/job\\.h|program\\.h|__pycache__)$" EXCLUDE)
install(EXPORT mrlabTargets NAMESPACE mrlab:: DESTINATION lib/cmake/mrlab)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(mrlabConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES src/packaging/mrlabConfig.cmake "${PROJECT_BINARY_DIR}/mrlabConfigVersion.cmake"
        DESTINATION lib/cmake/mrlab)
install(FILES LICENSE DESTINATION share/doc/mrlab RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mrlab authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MapReduce on the threads of one machine, or as a filter")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, libhwloc-dev, pkg-config")
set(CPACK_STRIP_FILES ON)
include(CPack)
