// The macros, enumerations and forward declarations that all SYCL headers share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifndef SYCL_LANGUAGE_VERSION
#define SYCL_LANGUAGE_VERSION 202012L
#endif
#define SYCL_IMPLEMENTATION_ANYWARP 1
#define SYCL_FEATURE_SET_FULL 1

// Each takes a value: in the device pass, clang writes broken IR if some annotations have values and others have none.
#define __ANYWARP_SYCL_MARK(name, ...) __attribute__((__annotate__("anywarp.sycl." name, __VA_ARGS__)))

#ifdef __SYCL_DEVICE_ONLY__
#define SYCL_EXTERNAL __ANYWARP_SYCL_MARK("external", 0) [[clang::sycl_external]]
#define __ANYWARP_SYCL_LOCAL __attribute__((__opencl_local__))
#else
#define SYCL_EXTERNAL
#define __ANYWARP_SYCL_LOCAL
#endif

// Library functions carry no line information, so that reports and debuggers point at the caller.
#define __ANYWARP_SYCL_INLINE inline __attribute__((__always_inline__, __nodebug__))

namespace sycl {

// The values are stored in images.
enum class aspect : int {
  cpu,
  gpu,
  accelerator,
  custom,
  emulated,
  host_debuggable,
  fp16,
  fp64,
  atomic64,
  image,
  online_compiler,
  online_linker,
  queue_profiling,
  usm_device_allocations,
  usm_host_allocations,
  usm_atomic_host_allocations,
  usm_shared_allocations,
  usm_atomic_shared_allocations,
  usm_system_allocations,
};

enum class access_mode : int { read, write, read_write, discard_write, discard_read_write, atomic };
enum class target : int {
  device,
  host_task,
  constant_buffer,
  local,
  host_buffer,
  image,
  host_image,
  image_array,
  global_buffer = device,
};

namespace access {
using mode = access_mode;
using sycl::target;
enum class placeholder { false_t, true_t };
enum class address_space : int { global_space, local_space, constant_space, private_space, generic_space };
enum class decorated : int { no, yes, legacy };
enum class fence_space { local_space, global_space, global_and_local };
} // namespace access

enum class memory_order : int { relaxed, acquire, release, acq_rel, seq_cst };
inline constexpr auto memory_order_relaxed = memory_order::relaxed;
inline constexpr auto memory_order_acquire = memory_order::acquire;
inline constexpr auto memory_order_release = memory_order::release;
inline constexpr auto memory_order_acq_rel = memory_order::acq_rel;
inline constexpr auto memory_order_seq_cst = memory_order::seq_cst;

enum class memory_scope : int { work_item, sub_group, work_group, device, system };
inline constexpr auto memory_scope_work_item = memory_scope::work_item;
inline constexpr auto memory_scope_sub_group = memory_scope::sub_group;
inline constexpr auto memory_scope_work_group = memory_scope::work_group;
inline constexpr auto memory_scope_device = memory_scope::device;
inline constexpr auto memory_scope_system = memory_scope::system;

class context;
class device;
class event;
class handler;
class platform;
class property_list;
class queue;

template <class T> class buffer_allocator;
template <class T, int Dimensions = 1, class Allocator = buffer_allocator<std::remove_const_t<T>>> class buffer;

template <class T, int Dimensions = 1,
          access_mode Mode = std::is_const_v<T> ? access_mode::read : access_mode::read_write,
          target Target = target::device, access::placeholder IsPlaceholder = access::placeholder::false_t>
class accessor;
template <class T, int Dimensions = 1> class local_accessor;

namespace detail {
// The name of a kernel that was given none.
struct unnamed;
// Kernels may take their argument as `auto &`.
template <class T> __ANYWARP_SYCL_INLINE T &as_lvalue(T &&value) { return static_cast<T &>(value); }

struct commands;
struct items;
template <class Name> struct reduction_launcher;

// The base classes of public ones live apart, or argument-dependent look-up would show programs all of `detail`.
namespace bases {
struct property_base {};
}
using namespace bases;
} // namespace detail

} // namespace sycl
