// What must come before the C++ library in a SYCL file.
#pragma once

#ifndef __clang__
#error "this file is SYCL: compile it with -fsycl"
#endif

#include <anywarp/sycl/config.h>

#ifdef __SYCL_DEVICE_ONLY__
// Makes std::complex compute with real functions, since devices lack the C library's complex ones.
#undef _GLIBCXX_USE_C99_COMPLEX
#undef _GLIBCXX_USE_C99_COMPLEX_ARC
#undef _GLIBCXX_USE_C99_COMPLEX_TR1
#endif
