# Stands in for DPC++'s package. The C++ compiler must be anywarp's icpx.
if(NOT CMAKE_CXX_COMPILER MATCHES "/(icpx|icx|dpcpp)$")
  set(IntelSYCL_FOUND FALSE)
  set(IntelSYCL_NOT_FOUND_MESSAGE "SYCL needs -DCMAKE_CXX_COMPILER=icpx")
  return()
endif()

get_filename_component(SYCL_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
set(SYCL_FLAGS -fsycl)
set(SYCL_LANGUAGE_VERSION 202012)
set(SYCL_IMPLEMENTATION_ID anywarp)

if(NOT TARGET IntelSYCL::SYCL_CXX)
  add_library(IntelSYCL::SYCL_CXX INTERFACE IMPORTED)
  set_target_properties(IntelSYCL::SYCL_CXX PROPERTIES INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-fsycl>")
endif()

# With no SOURCES, every C++ file of the target is SYCL. The target may also be given without its keyword.
function(add_sycl_to_target)
  cmake_parse_arguments(ARG "" TARGET SOURCES ${ARGN})
  if(ARG_SOURCES)
    set_property(SOURCE ${ARG_SOURCES} APPEND PROPERTY COMPILE_OPTIONS -fsycl)
  else()
    target_compile_options(${ARG_TARGET} ${ARG_UNPARSED_ARGUMENTS} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fsycl>")
  endif()
endfunction()
