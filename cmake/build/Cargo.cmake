# The target `kiln-parts`, which runs Cargo.

find_program(KILN_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT KILN_CARGO)
  message(FATAL_ERROR "Building Kiln needs Rust; see https://rustup.rs")
endif()

set(llvm "${KILN_LLVM_PREFIX}")
if(NOT llvm)
  set(llvm "${debian_llvm}")
endif()
if(NOT EXISTS "${llvm}/include/mlir-c/IR.h")
  message(FATAL_ERROR "There is no LLVM ${llvm_version} with MLIR in ${llvm}. "
    "Run `${PROJECT_SOURCE_DIR}/x setup` to install Debian's, or set KILN_LLVM_PREFIX.")
endif()

# Cargo knows best what is out of date, so it always runs. The user's compilers and flags are not meant for Kiln.
add_custom_target(kiln-parts ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=CC --unset=CXX --unset=CFLAGS --unset=CXXFLAGS --unset=MAKEFLAGS
    "KILN_LLVM_PREFIX=${llvm}" "LIBCLANG_PATH=${llvm}/lib"
    "MLIR_SYS_${llvm_version}0_PREFIX=${llvm}" "TABLEGEN_${llvm_version}0_PREFIX=${llvm}"
    "${KILN_CARGO}" build --release --locked --target-dir "${PROJECT_BINARY_DIR}/cargo"
    --package kiln --package kiln-clang-plugin --package kiln-mlir-plugin --package kiln-outline-plugin
  BYPRODUCTS ${parts}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
