# Builds Kiln with Cargo, for `cmake --install`, CPack and FetchContent. docs/installing.md describes all three.

cmake_minimum_required(VERSION 3.20)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Kiln VERSION ${version} DESCRIPTION "Polyhedral loop optimizer for clang and MLIR" LANGUAGES NONE)

file(READ .cargo/config.toml cargo_config)
string(REGEX REPLACE ".*KILN_LLVM_VERSION = \"([^\"]*).*" "\\1" llvm_version "${cargo_config}")
string(REGEX REPLACE ".*KILN_LLVM_PREFIX = \"([^\"]*).*" "\\1" debian_llvm "${cargo_config}")

set(KILN_LLVM_PREFIX "$ENV{KILN_LLVM_PREFIX}" CACHE PATH "An LLVM ${llvm_version} with MLIR, if not Debian's")
set(KILN_PREBUILT "" CACHE PATH "A folder in which Cargo has built Kiln already, such as target/release")

set(parts_folder "${PROJECT_BINARY_DIR}/cargo/release")
if(KILN_PREBUILT)
  set(parts_folder "${KILN_PREBUILT}")
endif()
set(parts kiln kiln-tools libkiln_clang_plugin.so libkiln_mlir_plugin.so libkiln_outline_plugin.so)
list(TRANSFORM parts PREPEND "${parts_folder}/")

if(NOT KILN_PREBUILT)
  include(cmake/build/Cargo.cmake)
endif()

set_property(GLOBAL PROPERTY KILN_CLANG_PLUGIN "${parts_folder}/libkiln_clang_plugin.so")
include(cmake/KilnOptimize.cmake)

# A project that has fetched Kiln does not want to install it.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/build/Install.cmake)
  include(cmake/build/Packages.cmake)
endif()
