cmake_minimum_required(VERSION 3.20)
project(squares CXX)
find_package(IntelSYCL REQUIRED)

add_library(square STATIC square.cpp)
add_sycl_to_target(TARGET square)
set_target_properties(square PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(total SHARED total.cpp)
target_link_libraries(total PRIVATE square IntelSYCL::SYCL_CXX)

add_executable(main main.cpp)
add_sycl_to_target(TARGET main SOURCES main.cpp)
target_link_libraries(main total)
