cmake_minimum_required(VERSION 3.20)
project(KilnSample C CXX)

find_package(Kiln REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

add_library(product product.c)
target_link_libraries(product PRIVATE OpenMP::OpenMP_C)
kiln_optimize(product SCRIPT product.clay)

add_executable(sample main.cpp)
target_link_libraries(sample PRIVATE product)
kiln_optimize(sample)
