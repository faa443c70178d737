// Included ahead of a SYCL file that cannot start with the whole of sycl.hpp.
#pragma once

#include <anywarp/sycl/config.h>
