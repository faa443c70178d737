// Kernel bundles. A kernel is compiled at its first launch, so a bundle in any state is only a list of kernels.
#pragma once

namespace sycl {

enum class bundle_state : int { input, object, executable };
template <bundle_state> class kernel_bundle;

namespace detail {
struct bundle_contents {
  context owner;
  std::vector<device> devices;
  std::vector<kernel_id> ids;
  constant_table constants;

  bool runs(const kernel_id &id, const device &on) const {
    return holds(ids, id) && holds(devices, on) && is_compatible({id}, on);
  }
};
using bundle_pointer = std::shared_ptr<bundle_contents>;

template <class Item> void add_new(std::vector<Item> &items, const std::vector<Item> &more) {
  for (const Item &item : more) {
    if (!holds(items, item)) items.push_back(item);
  }
}
} // namespace detail

class kernel : public detail::runtime_class<kernel> {
public:
  kernel() = delete;
  context get_context() const { return bundle_->owner; }
  kernel_bundle<bundle_state::executable> get_kernel_bundle() const;

  using detail::runtime_class<kernel>::get_info;
  template <class Descriptor> typename Descriptor::return_type get_info(const device &on) const {
    if (!bundle_->runs(state_, on)) detail::fail(errc::invalid, "the kernel cannot run on this device");
    return Descriptor::query(state_, on);
  }
  template <class Descriptor, class Queue, int D>
  typename Descriptor::return_type ext_oneapi_get_info(const Queue &on, const range<D> &group,
                                                       std::size_t local_bytes) const {
    return Descriptor::query(state_, on.get_device(), group.size(), local_bytes);
  }
  template <class Descriptor, class Queue>
  auto ext_oneapi_get_info(const Queue &on, std::size_t group_size, std::size_t local_bytes) const {
    return ext_oneapi_get_info<Descriptor>(on, range(group_size), local_bytes);
  }

private:
  friend detail::inside;
  kernel(kernel_id id, detail::bundle_pointer bundle) : state_(std::move(id)), bundle_(std::move(bundle)) {}

  kernel_id state_;
  detail::bundle_pointer bundle_;
};

// Each kernel is an image of its own.
template <bundle_state State> class device_image : public detail::compared_by_state<device_image<State>> {
public:
  device_image() = delete;
  bool has_kernel(const kernel_id &id) const noexcept { return id == state_; }
  bool has_kernel(const kernel_id &id, const device &on) const noexcept {
    return has_kernel(id) && is_compatible({id}, on);
  }

private:
  friend detail::inside;
  explicit device_image(kernel_id id) : state_(std::move(id)) {}

  kernel_id state_;
};

template <bundle_state State>
class kernel_bundle : public detail::compared_by_state<kernel_bundle<State>>, public detail::on_our_backend {
public:
  using device_image_iterator = const device_image<State> *;
  kernel_bundle() = delete;

  bool empty() const noexcept { return state_->ids.empty(); }
  context get_context() const noexcept { return state_->owner; }
  std::vector<device> get_devices() const noexcept { return state_->devices; }
  std::vector<kernel_id> get_kernel_ids() const { return state_->ids; }
  device_image_iterator begin() const { return images_->data(); }
  device_image_iterator end() const { return begin() + images_->size(); }

  bool has_kernel(const kernel_id &id) const noexcept { return detail::holds(state_->ids, id); }
  bool has_kernel(const kernel_id &id, const device &on) const noexcept { return state_->runs(id, on); }
  template <class Name> bool has_kernel() const noexcept { return has_kernel(get_kernel_id<Name>()); }
  template <class Name> bool has_kernel(const device &on) const noexcept {
    return has_kernel(get_kernel_id<Name>(), on);
  }

  kernel get_kernel(const kernel_id &id) const {
    static_assert(State == bundle_state::executable, "only an executable bundle has kernel objects");
    if (!has_kernel(id)) detail::fail(errc::invalid, "the bundle lacks this kernel");
    return detail::inside::make<kernel>(id, state_);
  }
  template <class Name> kernel get_kernel() const { return get_kernel(get_kernel_id<Name>()); }

  // Any kernel may read any constant.
  bool contains_specialization_constants() const noexcept { return !empty(); }
  template <auto &> bool has_specialization_constant() const noexcept { return !empty(); }
  bool native_specialization_constant() const noexcept { return false; }
  template <auto &Constant> void set_specialization_constant(detail::constant_type<Constant> value) {
    static_assert(State == bundle_state::input, "only an input bundle takes specialization constants");
    state_->constants.template set<Constant>(value);
  }
  template <auto &Constant> detail::constant_type<Constant> get_specialization_constant() const {
    return state_->constants.template get<Constant>();
  }

private:
  friend detail::inside;
  explicit kernel_bundle(detail::bundle_pointer contents) : state_(std::move(contents)) {
    for (const kernel_id &id : state_->ids) images_->push_back(detail::inside::make<device_image<State>>(id));
  }

  detail::bundle_pointer state_;
  std::shared_ptr<std::vector<device_image<State>>> images_ = std::make_shared<std::vector<device_image<State>>>();
};

inline kernel_bundle<bundle_state::executable> kernel::get_kernel_bundle() const {
  return detail::inside::make<kernel_bundle<bundle_state::executable>>(bundle_);
}

namespace detail {
// Those of `ids` that one of the devices can run.
inline std::vector<kernel_id> runnable(const std::vector<kernel_id> &ids, const context &owner,
                                       const std::vector<device> &devices) {
  if (devices.empty()) fail(errc::invalid, "a kernel bundle needs a device");
  for (const device &member : devices) require_member(owner, member);
  return those_of(ids, [&](const kernel_id &id) {
    return std::any_of(devices.begin(), devices.end(), [&](const device &on) { return is_compatible({id}, on); });
  });
}

template <bundle_state State>
kernel_bundle<State> make_bundle(const context &owner, const std::vector<device> &devices,
                                 const std::vector<kernel_id> &ids, const constant_table &constants = {}) {
  bundle_pointer contents(new bundle_contents{owner, {}, {}, constants});
  add_new(contents->devices, devices);
  add_new(contents->ids, runnable(ids, owner, devices));
  return inside::make<kernel_bundle<State>>(contents);
}

template <bundle_state To, bundle_state From>
kernel_bundle<To> merge(const std::vector<kernel_bundle<From>> &bundles, const std::vector<device> &devices) {
  if (bundles.empty()) fail(errc::invalid, "there are no kernel bundles");
  std::vector<kernel_id> ids;
  constant_table constants;
  for (const kernel_bundle<From> &bundle : bundles) {
    auto is_missing = [&](const device &it) { return !holds(bundle.get_devices(), it); };
    if (bundle.get_context() != bundles[0].get_context() || std::any_of(devices.begin(), devices.end(), is_missing))
      fail(errc::invalid, "the kernel bundles must have one context, and each of the devices");
    add_new(ids, bundle.get_kernel_ids());
    constants.add(inside::of(bundle)->constants);
  }
  return make_bundle<To>(bundles[0].get_context(), devices, ids, constants);
}

template <class Selector, bundle_state State>
using when_image_selector = only_if<std::is_invocable_r_v<bool, Selector, const device_image<State> &>>;
} // namespace detail

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices, const std::vector<kernel_id> &ids) {
  return detail::runnable(ids, owner, devices).size() == ids.size();
}
template <bundle_state State> bool has_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
  return has_kernel_bundle<State>(owner, owner.get_devices(), ids);
}
template <bundle_state State> bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return !detail::runnable(get_kernel_ids(), owner, devices).empty();
}
template <bundle_state State> bool has_kernel_bundle(const context &owner) {
  return has_kernel_bundle<State>(owner, owner.get_devices());
}
template <class Name, bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return has_kernel_bundle<State>(owner, devices, {get_kernel_id<Name>()});
}
template <class Name, bundle_state State> bool has_kernel_bundle(const context &owner) {
  return has_kernel_bundle<Name, State>(owner, owner.get_devices());
}

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       const std::vector<kernel_id> &ids) {
  if (!has_kernel_bundle<State>(owner, devices, ids))
    detail::fail(errc::invalid, "none of the devices can run a kernel");
  return detail::make_bundle<State>(owner, devices, ids);
}
template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
  return get_kernel_bundle<State>(owner, owner.get_devices(), ids);
}
template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return detail::make_bundle<State>(owner, devices, get_kernel_ids());
}
template <bundle_state State> kernel_bundle<State> get_kernel_bundle(const context &owner) {
  return get_kernel_bundle<State>(owner, owner.get_devices());
}
template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return get_kernel_bundle<State>(owner, devices, std::vector<kernel_id>{get_kernel_id<Name>()});
}
template <class Name, bundle_state State> kernel_bundle<State> get_kernel_bundle(const context &owner) {
  return get_kernel_bundle<Name, State>(owner, owner.get_devices());
}
template <bundle_state State, class Selector, detail::when_image_selector<Selector, State> = 0>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices, Selector selector) {
  auto is_selected = [&](const kernel_id &id) { return selector(detail::inside::make<device_image<State>>(id)); };
  auto ids = detail::those_of(detail::runnable(get_kernel_ids(), owner, devices), is_selected);
  return detail::make_bundle<State>(owner, devices, ids);
}
template <bundle_state State, class Selector, detail::when_image_selector<Selector, State> = 0>
kernel_bundle<State> get_kernel_bundle(const context &owner, Selector selector) {
  return get_kernel_bundle<State>(owner, owner.get_devices(), selector);
}

template <bundle_state State> kernel_bundle<State> join(const std::vector<kernel_bundle<State>> &bundles) {
  std::vector<device> devices;
  for (const kernel_bundle<State> &bundle : bundles) detail::add_new(devices, bundle.get_devices());
  return detail::merge<State>(bundles, devices);
}

#define __ANYWARP_STEP(name, from, to)                                                                          \
  inline kernel_bundle<bundle_state::to> name(const kernel_bundle<bundle_state::from> &bundle,                  \
                                              const std::vector<device> &devices, const property_list & = {}) { \
    return detail::merge<bundle_state::to, bundle_state::from>({bundle}, devices);                              \
  }                                                                                                             \
  inline kernel_bundle<bundle_state::to> name(const kernel_bundle<bundle_state::from> &bundle,                  \
                                              const property_list & = {}) {                                     \
    return name(bundle, bundle.get_devices());                                                                  \
  }
__ANYWARP_STEP(compile, input, object)
__ANYWARP_STEP(link, object, executable)
__ANYWARP_STEP(build, input, executable)
#undef __ANYWARP_STEP

inline kernel_bundle<bundle_state::executable> link(const std::vector<kernel_bundle<bundle_state::object>> &bundles,
                                                    const std::vector<device> &devices, const property_list & = {}) {
  return detail::merge<bundle_state::executable>(bundles, devices);
}
inline kernel_bundle<bundle_state::executable> link(const std::vector<kernel_bundle<bundle_state::object>> &bundles,
                                                    const property_list & = {}) {
  std::vector<device> common = bundles.empty() ? std::vector<device>() : bundles[0].get_devices();
  for (const auto &bundle : bundles)
    common = detail::those_of(common, [&](const device &it) { return detail::holds(bundle.get_devices(), it); });
  return link(bundles, common);
}

namespace info::kernel {
__ANYWARP_SYCL_INFO(kernel, num_args, std::uint32_t,
                    (sycl::detail::fail(errc::invalid, "this is not an interop kernel"), 0))
__ANYWARP_SYCL_INFO(kernel, attributes, std::string, {})
} // namespace info::kernel

namespace info::kernel_device_specific {
#define __ANYWARP_IS(name, type, ...)                                                                  \
  struct name {                                                                                        \
    using return_type = type;                                                                          \
    static type query([[maybe_unused]] const kernel_id &id, [[maybe_unused]] const sycl::device &on) { \
      return __VA_ARGS__;                                                                              \
    }                                                                                                  \
  };
#define __ANYWARP_NUMBER(name) sycl::detail::query_number(id, on, #name)
__ANYWARP_IS(work_group_size, std::size_t, __ANYWARP_NUMBER(work_group_size))
__ANYWARP_IS(private_mem_size, std::size_t, __ANYWARP_NUMBER(private_mem_size))
__ANYWARP_IS(compile_sub_group_size, std::uint32_t, __ANYWARP_NUMBER(compile_sub_group_size))
__ANYWARP_IS(compile_work_group_size, range<3>,
             {__ANYWARP_NUMBER(required_0), __ANYWARP_NUMBER(required_1), __ANYWARP_NUMBER(required_2)})
__ANYWARP_IS(max_num_sub_groups, std::uint32_t, (__ANYWARP_NUMBER(work_group_size) + 31) / 32)
__ANYWARP_IS(compile_num_sub_groups, std::uint32_t, 0)
__ANYWARP_IS(max_sub_group_size, std::uint32_t, 32)
__ANYWARP_IS(preferred_work_group_size_multiple, std::size_t, 32)
__ANYWARP_IS(global_work_size, range<3>,
             (sycl::detail::fail(errc::invalid, "this is not a built-in kernel"), range<3>()))
#undef __ANYWARP_NUMBER
#undef __ANYWARP_IS
} // namespace info::kernel_device_specific

namespace ext::oneapi::experimental::info::kernel_queue_specific {
struct max_num_work_groups {
  using return_type = std::size_t;
  static return_type query(const kernel_id &id, const sycl::device &on, unsigned items, std::size_t local_bytes) {
    using namespace sycl::detail;
    return runtime::ask<std::uint64_t>(runtime::__anywarpSyclResidentGroups, inside::of(id), inside::of(on), items,
                                       local_bytes);
  }
};
} // namespace ext::oneapi::experimental::info::kernel_queue_specific

} // namespace sycl

template <> struct std::hash<sycl::kernel> : sycl::detail::hash_of_state {};
template <sycl::bundle_state State> struct std::hash<sycl::kernel_bundle<State>> : sycl::detail::hash_of_state {};
template <sycl::bundle_state State> struct std::hash<sycl::device_image<State>> : sycl::detail::hash_of_state {};
