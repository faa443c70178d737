// The information descriptors of platforms and devices.
#pragma once

namespace sycl::info {

enum class local_mem_type : int { none, local, global };
enum class global_mem_cache_type : int { none, read_only, read_write };
enum class execution_capability : unsigned { exec_kernel, exec_native_kernel };
enum class fp_config : int {
  denorm,
  inf_nan,
  round_to_nearest,
  round_to_zero,
  round_to_inf,
  fma,
  correctly_rounded_divide_sqrt,
  soft_float,
};

namespace platform {
__ANYWARP_SYCL_INFO(platform, name, std::string, sycl::detail::query_text(self.get_devices()[0], "platform"))
__ANYWARP_SYCL_INFO(platform, version, std::string, sycl::detail::query_text(self.get_devices()[0], "version"))
__ANYWARP_SYCL_INFO(platform, vendor, std::string, "anywarp")
__ANYWARP_SYCL_INFO(platform, profile, std::string, "FULL_PROFILE")
__ANYWARP_SYCL_INFO(platform, extensions, std::vector<std::string>, {})
} // namespace platform

#define __ANYWARP_IS(...) __ANYWARP_SYCL_INFO(device, __VA_ARGS__)
#define __ANYWARP_NUMBER(name, type) \
  __ANYWARP_IS(name, type, static_cast<type>(sycl::detail::query_number(self, #name)))
#define __ANYWARP_TEXT(name) __ANYWARP_IS(name, std::string, sycl::detail::query_text(self, #name))
#define __ANYWARP_WIDTHS(type, width)                               \
  __ANYWARP_IS(preferred_vector_width_##type, std::uint32_t, width) \
  __ANYWARP_IS(native_vector_width_##type, std::uint32_t, width)
#define __ANYWARP_FP_CONFIG(name, ...)                                                                          \
  __ANYWARP_IS(name, std::vector<fp_config>,                                                                    \
               !(__VA_ARGS__) ? return_type()                                                                   \
                              : return_type{fp_config::denorm, fp_config::inf_nan, fp_config::round_to_nearest, \
                                            fp_config::round_to_zero, fp_config::round_to_inf, fp_config::fma})
#define __ANYWARP_CAPABILITIES(kind)                                                                              \
  __ANYWARP_IS(atomic_##kind##_order_capabilities, std::vector<memory_order>,                                     \
               {memory_order::relaxed, memory_order::acquire, memory_order::release, memory_order::acq_rel,       \
                memory_order::seq_cst})                                                                           \
  __ANYWARP_IS(atomic_##kind##_scope_capabilities, std::vector<memory_scope>,                                     \
               {memory_scope::work_item, memory_scope::sub_group, memory_scope::work_group, memory_scope::device, \
                memory_scope::system})

} // namespace sycl::info

namespace sycl::detail {
// `prefix` names three of the runtime's numbers, by axis.
template <class Sizes, int D> Sizes sizes_by_axis(const device &self, const std::string &prefix) {
  Sizes sizes;
  for (int index = 0; index < D; ++index) sizes[index] = query_number(self, (prefix + "xyz"[D - 1 - index]).c_str());
  return sizes;
}

inline std::vector<aspect> aspects_of(const device &self) {
  std::vector<aspect> all;
  for (int index = 0; index <= static_cast<int>(aspect::usm_system_allocations); ++index) {
    if (self.has(static_cast<aspect>(index))) all.push_back(static_cast<aspect>(index));
  }
  return all;
}
} // namespace sycl::detail

namespace sycl::info::device {

__ANYWARP_TEXT(name)
__ANYWARP_TEXT(vendor)
__ANYWARP_TEXT(driver_version)
__ANYWARP_TEXT(version)
__ANYWARP_TEXT(backend_version)
__ANYWARP_NUMBER(vendor_id, std::uint32_t)
__ANYWARP_NUMBER(max_compute_units, std::uint32_t)
__ANYWARP_NUMBER(max_work_group_size, std::size_t)
__ANYWARP_NUMBER(max_num_sub_groups, std::uint32_t)
__ANYWARP_NUMBER(max_clock_frequency, std::uint32_t)
__ANYWARP_NUMBER(max_mem_alloc_size, std::uint64_t)
__ANYWARP_NUMBER(global_mem_size, std::uint64_t)
__ANYWARP_NUMBER(global_mem_cache_size, std::uint64_t)
__ANYWARP_NUMBER(global_mem_cache_line_size, std::uint32_t)
__ANYWARP_NUMBER(max_constant_buffer_size, std::uint64_t)
__ANYWARP_NUMBER(local_mem_size, std::uint64_t)
__ANYWARP_NUMBER(error_correction_support, bool)
__ANYWARP_NUMBER(host_unified_memory, bool)

template <int D = 3> struct max_work_item_sizes {
  using return_type = range<D>;
  static return_type query(const sycl::device &self) {
    return sycl::detail::sizes_by_axis<range<D>, D>(self, "group_");
  }
};

__ANYWARP_IS(device_type, info::device_type, self.is_cpu() ? info::device_type::cpu : info::device_type::gpu)
__ANYWARP_IS(platform, sycl::platform, self.get_platform())
__ANYWARP_IS(aspects, std::vector<aspect>, sycl::detail::aspects_of(self))
__ANYWARP_IS(max_work_item_dimensions, std::uint32_t, 3)
__ANYWARP_IS(sub_group_sizes, std::vector<std::size_t>, {32})
__ANYWARP_IS(sub_group_independent_forward_progress, bool, true)
__ANYWARP_IS(address_bits, std::uint32_t, 64)
__ANYWARP_IS(max_parameter_size, std::size_t, 4096)
__ANYWARP_IS(max_constant_args, std::uint32_t, 64)
__ANYWARP_IS(mem_base_addr_align, std::uint32_t, 1024)
__ANYWARP_IS(global_mem_cache_type, info::global_mem_cache_type, info::global_mem_cache_type::read_write)
__ANYWARP_IS(local_mem_type, info::local_mem_type, info::local_mem_type::local)
__ANYWARP_IS(profiling_timer_resolution, std::size_t, 1000)
__ANYWARP_IS(is_endian_little, bool, true)
__ANYWARP_IS(is_available, bool, true)
__ANYWARP_IS(is_compiler_available, bool, true)
__ANYWARP_IS(is_linker_available, bool, true)
__ANYWARP_IS(queue_profiling, bool, true)
__ANYWARP_IS(preferred_interop_user_sync, bool, true)
__ANYWARP_IS(printf_buffer_size, std::size_t, 1 << 20)
__ANYWARP_IS(execution_capabilities, std::vector<execution_capability>, {execution_capability::exec_kernel})
__ANYWARP_IS(profile, std::string, "FULL_PROFILE")
__ANYWARP_IS(opencl_c_version, std::string, {})
__ANYWARP_IS(extensions, std::vector<std::string>, {})
__ANYWARP_IS(built_in_kernels, std::vector<std::string>, {})
__ANYWARP_IS(built_in_kernel_ids, std::vector<kernel_id>, {})

// Work-items become vector lanes, so a kernel gains nothing by vectors of its own.
__ANYWARP_WIDTHS(char, 1)
__ANYWARP_WIDTHS(short, 1)
__ANYWARP_WIDTHS(int, 1)
__ANYWARP_WIDTHS(long, 1)
__ANYWARP_WIDTHS(long_long, 1)
__ANYWARP_WIDTHS(half, 1)
__ANYWARP_WIDTHS(float, 1)
__ANYWARP_WIDTHS(double, self.has(aspect::fp64))
__ANYWARP_FP_CONFIG(half_fp_config, true)
__ANYWARP_FP_CONFIG(single_fp_config, true)
__ANYWARP_FP_CONFIG(double_fp_config, self.has(aspect::fp64))
__ANYWARP_CAPABILITIES(memory)
__ANYWARP_CAPABILITIES(fence)

__ANYWARP_IS(image_support, bool, false)
__ANYWARP_IS(max_read_image_args, std::uint32_t, 0)
__ANYWARP_IS(max_write_image_args, std::uint32_t, 0)
__ANYWARP_IS(max_samplers, std::uint32_t, 0)
__ANYWARP_IS(image2d_max_width, std::size_t, 0)
__ANYWARP_IS(image2d_max_height, std::size_t, 0)
__ANYWARP_IS(image3d_max_width, std::size_t, 0)
__ANYWARP_IS(image3d_max_height, std::size_t, 0)
__ANYWARP_IS(image3d_max_depth, std::size_t, 0)
__ANYWARP_IS(image_max_buffer_size, std::size_t, 0)
__ANYWARP_IS(image_max_array_size, std::size_t, 0)

__ANYWARP_IS(parent_device, sycl::device, (sycl::detail::fail(errc::invalid, "this is not a sub-device"), self))
__ANYWARP_IS(partition_max_sub_devices, std::uint32_t, 0)
__ANYWARP_IS(partition_properties, std::vector<partition_property>, {})
__ANYWARP_IS(partition_affinity_domains, std::vector<partition_affinity_domain>, {})
__ANYWARP_IS(partition_type_property, partition_property, partition_property::no_partition)
__ANYWARP_IS(partition_type_affinity_domain, partition_affinity_domain, partition_affinity_domain::not_applicable)

} // namespace sycl::info::device

namespace sycl::ext::oneapi::experimental::info::device {
template <int D> struct max_work_groups {
  using return_type = id<D>;
  static return_type query(const sycl::device &self) { return sycl::detail::sizes_by_axis<id<D>, D>(self, "groups_"); }
};
} // namespace sycl::ext::oneapi::experimental::info::device

namespace sycl::ext::intel::info::device {
__ANYWARP_NUMBER(free_memory, std::uint64_t)
}

#undef __ANYWARP_CAPABILITIES
#undef __ANYWARP_FP_CONFIG
#undef __ANYWARP_WIDTHS
#undef __ANYWARP_TEXT
#undef __ANYWARP_NUMBER
#undef __ANYWARP_IS
