// oneAPI's global variables, of which each device has its own. The compiler knows them by the name of their class.
#pragma once

#define SYCL_EXT_ONEAPI_DEVICE_GLOBAL 1

namespace sycl::ext::oneapi::experimental {

// Its properties only tell other compilers how to place it.
template <class T, class Properties = void> class device_global {
public:
  using element_type = std::remove_extent_t<T>;

  constexpr device_global() : value_() {}
#ifdef __cpp_consteval
  template <class... Values>
  consteval explicit device_global(Values &&...values) : value_{static_cast<Values &&>(values)...} {}
#endif
  device_global(const device_global &) = delete;

  T &get() noexcept { return value_; }
  const T &get() const noexcept { return value_; }
  operator T &() noexcept { return value_; }
  operator const T &() const noexcept { return value_; }
  device_global &operator=(const T &value) noexcept { return value_ = value, *this; }
  decltype(auto) operator[](std::ptrdiff_t index) noexcept { return value_[index]; }
  decltype(auto) operator[](std::ptrdiff_t index) const noexcept { return value_[index]; }
  T &operator->() noexcept { return value_; }
  const T &operator->() const noexcept { return value_; }

  template <access::decorated Decorated> auto get_multi_ptr() noexcept {
    return multi_ptr<T, access::address_space::global_space, Decorated>(&value_);
  }

private:
  T value_;
};

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {
template <class T, class Properties> using device_global = ext::oneapi::experimental::device_global<T, Properties>;

// Where a device keeps `bytes` bytes of the variable, from `offset` on.
template <class T, class Properties>
void *locate(const device_global<T, Properties> &variable, const device &on, std::size_t bytes, std::size_t offset) {
  if (bytes > sizeof(T) || offset > sizeof(T) - bytes) fail(errc::invalid, "the copy runs past the device_global");
  return static_cast<char *>(runtime::ask<void *>(runtime::__anywarpSyclVariable, &variable, inside::of(on))) + offset;
}
} // namespace sycl::detail
