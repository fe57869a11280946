cmake_minimum_required(VERSION 3.24)
project(Sample Fortran)

find_package(Kiln REQUIRED)
add_executable(sample main.f90 algebra.f90)
kiln_optimize(sample SCRIPT algebra.clay)
