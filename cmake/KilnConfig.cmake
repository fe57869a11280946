# find_package(Kiln) defines kiln_optimize(). docs/clang.md describes both.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Kiln_FOUND FALSE)
  set(Kiln_NOT_FOUND_MESSAGE "Kiln needs CMake 3.20, which follows the compiler's own dependency output.")
  return()
endif()

find_program(Kiln_EXECUTABLE kiln
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../target/release"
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

function(kiln_optimize target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" SCRIPT "")
  if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: kiln_optimize(target [SCRIPT file])")
  endif()
  foreach(language C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED AND NOT compiler MATCHES "^Clang 22\\.")
      message(FATAL_ERROR "Kiln needs Clang 22, but CMAKE_${language}_COMPILER is ${compiler}.")
    endif()
  endforeach()

  # As entries of the dependency output, the plugin and the script rebuild every object when they change.
  get_property(plugin GLOBAL PROPERTY KILN_CLANG_PLUGIN)
  set(flags -fno-discard-value-names "-fpass-plugin=${plugin}" "-Xclang=-fdepfile-entry=${plugin}")
  if(DEFINED given_SCRIPT)
    get_filename_component(script "${given_SCRIPT}" ABSOLUTE)
    list(APPEND flags "-mllvm=-kiln-script=${script}" "-Xclang=-fdepfile-entry=${script}")
  endif()
  foreach(flag IN LISTS flags)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}>")
  endforeach()
endfunction()
