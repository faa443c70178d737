// Platforms, devices and selectors.
#pragma once

namespace sycl {

namespace info {
enum class device_type : unsigned { cpu, gpu, accelerator, custom, automatic, host, all };
enum class partition_property : int {
  no_partition,
  partition_equally,
  partition_by_counts,
  partition_by_affinity_domain
};
enum class partition_affinity_domain : int {
  not_applicable,
  numa,
  L4_cache,
  L3_cache,
  L2_cache,
  L1_cache,
  next_partitionable
};
} // namespace info

namespace detail {
template <class Selector> using when_selector = only_if<std::is_invocable_r_v<int, const Selector &, const device &>>;
}

class device : public detail::runtime_class<device> {
public:
  device() : device(ordinal{0}) {
    // This throws if ANYWARP_DEVICE names no device.
    count();
  }
  template <class Selector, detail::when_selector<Selector> = 0> explicit device(const Selector &selector) {
    int best = -1;
    for (std::size_t index = 0, end = count(); index < end; ++index) {
      int score = selector(device(ordinal{index}));
      if (score > best) best = score, state_ = index;
    }
    if (best < 0) detail::fail(errc::runtime, "the selector accepts no device; `anywarp devices` lists them");
  }

  bool is_cpu() const { return has(aspect::cpu); }
  bool is_gpu() const { return has(aspect::gpu); }
  bool is_accelerator() const { return false; }
  bool has(aspect which) const {
    return detail::runtime::ask<bool>(detail::runtime::__anywarpSyclDeviceHas, state_, which);
  }
  bool has_extension(const std::string &) const { return false; }
  platform get_platform() const;

  template <info::partition_property, class How> std::vector<device> create_sub_devices(const How &) const {
    detail::fail(errc::feature_not_supported, "a device cannot be partitioned");
  }

  static std::vector<device> get_devices(info::device_type type = info::device_type::all);

private:
  friend detail::inside;
  friend platform;
  struct ordinal {
    std::size_t value;
  };
  explicit device(ordinal which) : state_(which.value) {}
  static std::size_t count() { return detail::runtime::ask<std::size_t>(detail::runtime::__anywarpSyclDeviceCount); }

  std::size_t state_ = 0;
};

namespace detail {
inline std::uint64_t query_number(const device &asked, const char *name) {
  return runtime::ask<std::uint64_t>(runtime::__anywarpSyclDeviceNumber, inside::of(asked), name);
}
inline std::string query_text(const device &asked, const char *name) {
  return runtime::text(runtime::__anywarpSyclDeviceText(inside::of(asked), name));
}
inline bool serves_as(const device &asked, info::device_type type) {
  if (type == info::device_type::cpu) return query_number(asked, "serves_as_cpu");
  return type == info::device_type::all || ((type == info::device_type::gpu || type == info::device_type::automatic) &&
                                            query_number(asked, "serves_as_gpu"));
}
template <class Item> bool holds(const std::vector<Item> &items, const Item &item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}
template <class Item, class Predicate> std::vector<Item> those_of(std::vector<Item> items, Predicate is_wanted) {
  items.erase(std::remove_if(items.begin(), items.end(), std::not_fn(is_wanted)), items.end());
  return items;
}
} // namespace detail

inline std::vector<device> device::get_devices(info::device_type type) {
  std::vector<device> found;
  for (std::size_t index = 0, end = count(); index < end; ++index) {
    if (detail::serves_as(device(ordinal{index}), type)) found.push_back(device(ordinal{index}));
  }
  return found;
}

// A platform is known by its first device.
class platform : public detail::runtime_class<platform> {
public:
  platform() : platform(device()) {}
  template <class Selector, detail::when_selector<Selector> = 0>
  explicit platform(const Selector &selector) : platform(device(selector)) {}

  std::vector<device> get_devices(info::device_type type = info::device_type::all) const {
    return detail::those_of(device::get_devices(type), [&](const device &it) { return platform(it) == *this; });
  }
  bool has(aspect which) const {
    return detail::those_of(get_devices(), [&](const device &it) { return !it.has(which); }).empty();
  }
  bool has_extension(const std::string &) const { return false; }
  context khr_get_default_context() const;
  context ext_oneapi_get_default_context() const;

  static std::vector<platform> get_platforms() {
    std::vector<platform> found;
    for (const device &member : device::get_devices()) {
      if (!detail::holds(found, platform(member))) found.push_back(platform(member));
    }
    return found;
  }

private:
  friend detail::inside;
  explicit platform(const device &member) : state_(detail::query_number(member, "platform")) {}

  std::size_t state_;
};

inline platform device::get_platform() const { return detail::inside::make<platform>(*this); }

inline int default_selector_v(const device &it) { return detail::serves_as(it, info::device_type::gpu) ? 2 : 1; }
inline int gpu_selector_v(const device &it) { return detail::serves_as(it, info::device_type::gpu) ? 1 : -1; }
inline int cpu_selector_v(const device &it) { return detail::serves_as(it, info::device_type::cpu) ? 1 : -1; }
inline int accelerator_selector_v(const device &) { return -1; }

inline auto aspect_selector(const std::vector<aspect> &wanted, const std::vector<aspect> &unwanted = {}) {
  return [=](const device &it) {
    auto has = [&](aspect which) { return it.has(which); };
    auto serves = [&](aspect which) { return which == aspect::gpu ? gpu_selector_v(it) >= 0 : has(which); };
    bool fits =
        std::all_of(wanted.begin(), wanted.end(), serves) && std::none_of(unwanted.begin(), unwanted.end(), has);
    return fits ? default_selector_v(it) : -1;
  };
}
template <class... Rest, detail::only_if<(std::is_same_v<Rest, aspect> && ...)> = 0>
auto aspect_selector(aspect first, Rest... rest) {
  return aspect_selector(std::vector<aspect>{first, rest...});
}
template <aspect... Wanted> auto aspect_selector() { return aspect_selector(std::vector<aspect>{Wanted...}); }

// Which devices a program will meet is not known when it is built.
template <aspect> struct any_device_has : std::true_type {};
template <aspect> struct all_devices_have : std::false_type {};
template <aspect Which> inline constexpr bool any_device_has_v = any_device_has<Which>::value;
template <aspect Which> inline constexpr bool all_devices_have_v = all_devices_have<Which>::value;

// The selectors of SYCL 1.2.1.
class device_selector {
public:
  virtual ~device_selector() = default;
  virtual int operator()(const device &) const = 0;
  virtual device select_device() const { return device(*this); }
};
namespace detail::bases {
template <int (*Score)(const device &)> struct selector_class : device_selector {
  int operator()(const device &it) const override { return Score(it); }
};
} // namespace detail::bases
class default_selector : public detail::selector_class<default_selector_v> {};
class gpu_selector : public detail::selector_class<gpu_selector_v> {};
class cpu_selector : public detail::selector_class<cpu_selector_v> {};
class accelerator_selector : public detail::selector_class<accelerator_selector_v> {};

} // namespace sycl

template <> struct std::hash<sycl::device> : sycl::detail::hash_of_state {};
template <> struct std::hash<sycl::platform> : sycl::detail::hash_of_state {};
