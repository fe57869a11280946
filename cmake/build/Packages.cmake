# `cpack` makes a tarball and a Debian package of what is installed.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_PACKAGE_FILE_NAME "kiln-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The Kiln project")
set(CPACK_PACKAGE_DESCRIPTION "Kiln turns affine loops into tiled, threaded and vectorized code with the same
results. Each schedule is a script that can be read and edited.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# The last two are for linking the programs that Kiln builds.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "clang-${llvm_version}, mlir-${llvm_version}-tools, libmlir-${llvm_version}-dev, libomp-${llvm_version}-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ccache, cmake")

include(CPack)
