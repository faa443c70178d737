// The parts of SYCL that need both kernels and a handler.
#pragma once

#include <anywarp/sycl/commands/reducer.h>
#include <anywarp/sycl/commands/reduction.h>
#include <anywarp/sycl/commands/stream.h>
