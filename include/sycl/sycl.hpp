// SYCL 2020.
#pragma once
#pragma GCC system_header

#include <anywarp/sycl/prelude.h>

// Programs count on more of these than we need, since other implementations include them.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include <anywarp/sycl/kernel_library.h>

// Each of these builds on those before it.
#include <anywarp/sycl/host/runtime.h>
#include <anywarp/sycl/host/exception.h>
#include <anywarp/sycl/host/property.h>
#include <anywarp/sycl/host/device.h>
#include <anywarp/sycl/host/kernel_id.h>
#include <anywarp/sycl/host/device_info.h>
#include <anywarp/sycl/host/context.h>
#include <anywarp/sycl/host/event.h>
#include <anywarp/sycl/host/specialization.h>
#include <anywarp/sycl/host/kernel_bundle.h>
#include <anywarp/sycl/host/launch.h>
#include <anywarp/sycl/host/buffer.h>
#include <anywarp/sycl/host/elements.h>
#include <anywarp/sycl/host/accessor.h>
#include <anywarp/sycl/host/local_accessor.h>
#include <anywarp/sycl/host/device_global.h>
#include <anywarp/sycl/host/handler.h>
#include <anywarp/sycl/host/queue.h>
#include <anywarp/sycl/host/usm.h>
#include <anywarp/sycl/host/image.h>

#include <anywarp/sycl/command_library.h>
