// Kernel ids.
#pragma once

namespace sycl {

// Holds the type key of a kernel's name, or of its functor if it has none.
class kernel_id : public detail::compared_by_state<kernel_id> {
public:
  kernel_id() = delete;
  const char *get_name() const noexcept { return name_->c_str(); }

private:
  friend detail::inside;
  explicit kernel_id(const void *key)
      : state_(key), name_(new std::string(detail::runtime::text(detail::runtime::__anywarpSyclKernelName(key)))) {}

  const void *state_;
  std::shared_ptr<const std::string> name_;
};

template <class Name> kernel_id get_kernel_id() { return detail::inside::make<kernel_id>(&detail::type_key<Name>); }

inline std::vector<kernel_id> get_kernel_ids() {
  std::size_t count = 0;
  detail::runtime::check(detail::runtime::__anywarpSyclKernelIds(nullptr, &count));
  std::vector<const void *> keys(count);
  detail::runtime::check(detail::runtime::__anywarpSyclKernelIds(keys.data(), &count));
  keys.resize(std::min(count, keys.size()));
  std::vector<kernel_id> ids;
  for (const void *key : keys) ids.push_back(detail::inside::make<kernel_id>(key));
  return ids;
}

namespace detail {
inline std::uint64_t query_number(const kernel_id &id, const device &on, const char *name) {
  return runtime::ask<std::uint64_t>(runtime::__anywarpSyclKernelNumber, inside::of(id), inside::of(on), name);
}
} // namespace detail

inline bool is_compatible(const std::vector<kernel_id> &ids, const device &on) {
  return std::all_of(ids.begin(), ids.end(),
                     [&](const kernel_id &id) { return detail::query_number(id, on, "is_compatible"); });
}
template <class Name> bool is_compatible(const device &on) { return is_compatible({get_kernel_id<Name>()}, on); }

} // namespace sycl

template <> struct std::hash<sycl::kernel_id> : sycl::detail::hash_of_state {};
