# find_package(Kiln) defines kiln_optimize(). docs/clang.md describes both.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Kiln_FOUND FALSE)
  set(Kiln_NOT_FOUND_MESSAGE "Kiln needs CMake 3.20, which follows the compiler's own dependency output.")
  return()
endif()

# This file is either installed, in lib/cmake/Kiln, or in the sources.
find_program(Kiln_EXECUTABLE kiln
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../kiln" "${CMAKE_CURRENT_LIST_DIR}/../target/release"
  DOC "The kiln command, beside which its plugins lie")
execute_process(COMMAND "${Kiln_EXECUTABLE}" config --clang-plugin
  OUTPUT_VARIABLE Kiln_CLANG_PLUGIN OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${Kiln_CLANG_PLUGIN}")
  set(Kiln_FOUND FALSE)
  set(Kiln_NOT_FOUND_MESSAGE "Kiln is not built. Run `./x build`, or set Kiln_EXECUTABLE.")
  return()
endif()
# A variable would be out of sight in the folders above the one that finds the package.
set_property(GLOBAL PROPERTY KILN_CLANG_PLUGIN "${Kiln_CLANG_PLUGIN}")

include("${CMAKE_CURRENT_LIST_DIR}/KilnOptimize.cmake")
