// Contexts. Memory and kernels belong to devices, so a context only groups those.
#pragma once

namespace sycl {

namespace detail {
struct context_state {
  std::vector<device> devices;
  async_handler handler;
  property_list properties;
};
} // namespace detail

class context : public detail::runtime_class<context>, public detail::with_properties<context> {
public:
  context() : context(device()) {}
  explicit context(const property_list &properties) : context(device(), properties) {}
  explicit context(async_handler handler, const property_list &properties = {})
      : context(device(), std::move(handler), properties) {}
  explicit context(const device &only, const property_list &properties = {}) : context(only, nullptr, properties) {}
  explicit context(const device &only, async_handler handler, const property_list &properties = {})
      : context(std::vector<device>{only}, std::move(handler), properties) {}
  explicit context(const platform &whole, const property_list &properties = {}) : context(whole, nullptr, properties) {}
  explicit context(const platform &whole, async_handler handler, const property_list &properties = {})
      : context(whole.get_devices(), std::move(handler), properties) {}
  explicit context(const std::vector<device> &devices, const property_list &properties = {})
      : context(devices, nullptr, properties) {}
  explicit context(const std::vector<device> &devices, async_handler handler, const property_list &properties = {})
      : state_(new detail::context_state{devices, std::move(handler), properties}) {
    auto is_foreign = [&](const device &it) { return it.get_platform() != get_platform(); };
    if (devices.empty() || std::any_of(devices.begin(), devices.end(), is_foreign))
      detail::fail(errc::invalid, "a context needs one or more devices of one platform");
  }

  platform get_platform() const { return state_->devices[0].get_platform(); }
  std::vector<device> get_devices() const { return state_->devices; }

private:
  friend detail::inside;
  explicit context(std::shared_ptr<const detail::context_state> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::context_state> state_;
};

inline context exception::get_context() const {
  if (!has_context()) detail::fail(errc::invalid, "the exception has no context");
  return detail::inside::make<context>(context_);
}

#define SYCL_KHR_DEFAULT_CONTEXT 1
#define SYCL_EXT_ONEAPI_DEFAULT_CONTEXT 1

// Queues that are given no context share this one. It is never destroyed, since static destructors may make queues.
[[gnu::visibility("default"), gnu::noinline]] inline context platform::khr_get_default_context() const {
  static const std::vector<context> *const by_device = [] {
    std::vector<context> contexts;
    for (const device &member : device::get_devices()) contexts.emplace_back(member.get_platform());
    return new auto(std::move(contexts));
  }();
  return (*by_device)[state_];
}
inline context platform::ext_oneapi_get_default_context() const { return khr_get_default_context(); }

namespace detail {
inline void require_member(const context &whole, const device &member) {
  if (!holds(inside::of(whole)->devices, member)) fail(errc::invalid, "the device is not in the context");
}
} // namespace detail

namespace info::context {
#define __ANYWARP_AS_DEVICE(name) \
  __ANYWARP_SYCL_INFO(context, name, device::name::return_type, device::name::query(self.get_devices()[0]))
__ANYWARP_SYCL_INFO(context, devices, std::vector<sycl::device>, self.get_devices())
__ANYWARP_AS_DEVICE(platform)
__ANYWARP_AS_DEVICE(atomic_memory_order_capabilities)
__ANYWARP_AS_DEVICE(atomic_memory_scope_capabilities)
__ANYWARP_AS_DEVICE(atomic_fence_order_capabilities)
__ANYWARP_AS_DEVICE(atomic_fence_scope_capabilities)
#undef __ANYWARP_AS_DEVICE
} // namespace info::context

} // namespace sycl

template <> struct std::hash<sycl::context> : sycl::detail::hash_of_state {};
