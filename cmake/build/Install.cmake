# The parts find each other in their own folder, so an installation can be moved.

install(PROGRAMS ${parts} DESTINATION lib/kiln)
file(CREATE_LINK ../lib/kiln/kiln "${PROJECT_BINARY_DIR}/kiln" SYMBOLIC)
install(FILES "${PROJECT_BINARY_DIR}/kiln" DESTINATION bin)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/KilnConfig.cmake cmake/KilnOptimize.cmake cmake/KilnDigest.cmake
  "${PROJECT_BINARY_DIR}/KilnConfigVersion.cmake" DESTINATION lib/cmake/Kiln)

set(share "${PROJECT_BINARY_DIR}/share")
add_custom_target(kiln-help ALL COMMAND "${parts_folder}/kiln" config --write-help "${share}" VERBATIM)
if(TARGET kiln-parts)
  add_dependencies(kiln-help kiln-parts)
endif()
install(DIRECTORY "${share}" DESTINATION .)
install(DIRECTORY docs examples DESTINATION share/doc/kiln)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/kiln)
