// Properties, and lists of them.
#pragma once

namespace sycl {

template <class Property> struct is_property : std::is_base_of<detail::property_base, Property> {};
template <class Property> inline constexpr bool is_property_v = is_property<Property>::value;

template <class Property, class Object> struct is_property_of : std::false_type {};
template <class Property, class Object>
inline constexpr bool is_property_of_v = is_property_of<Property, Object>::value;

class property_list {
public:
  property_list() = default;
  template <class... Properties, detail::only_if<(is_property_v<Properties> && ...)> = 0>
  property_list(Properties... properties) {
    (add(std::move(properties)), ...);
  }

  template <class Property> bool has_property() const noexcept { return find(&detail::type_key<Property>) != nullptr; }
  template <class Property> Property get_property() const {
    const link *found = find(&detail::type_key<Property>);
    if (found == nullptr) detail::fail(errc::invalid, "the object was made without this property");
    return static_cast<const holder<Property> *>(found)->property;
  }

private:
  struct link {
    const void *key;
    std::shared_ptr<const link> next;
  };
  template <class Property> struct holder : link {
    Property property;
  };

  template <class Property> [[gnu::noinline]] void add(Property property) {
    first_.reset(new holder<Property>{{&detail::type_key<Property>, first_}, std::move(property)});
  }
  const link *find(const void *key) const noexcept {
    const link *at = first_.get();
    while (at != nullptr && at->key != key) at = at->next.get();
    return at;
  }

  std::shared_ptr<const link> first_;
};

namespace property {
struct no_init : detail::property_base {};

namespace queue {
struct in_order : detail::property_base {};
struct enable_profiling : detail::property_base {};
} // namespace queue
} // namespace property

inline constexpr property::no_init no_init;

template <> struct is_property_of<property::queue::in_order, queue> : std::true_type {};
template <> struct is_property_of<property::queue::enable_profiling, queue> : std::true_type {};

// DPC++'s hints, which change nothing here.
namespace ext::oneapi::property::queue {
struct discard_events : sycl::detail::property_base {};
struct priority_low : sycl::detail::property_base {};
struct priority_normal : sycl::detail::property_base {};
struct priority_high : sycl::detail::property_base {};
} // namespace ext::oneapi::property::queue

namespace detail::bases {
// For a class whose state has `properties`.
template <class Object> struct with_properties {
  template <class Property> bool has_property() const noexcept { return list().template has_property<Property>(); }
  template <class Property> Property get_property() const { return list().template get_property<Property>(); }

private:
  const property_list &list() const { return inside::of(static_cast<const Object &>(*this))->properties; }
};

// For a class whose descriptors each have a `query`.
template <class Object> struct with_info {
  template <class Descriptor> typename Descriptor::return_type get_info() const {
    return Descriptor::query(static_cast<const Object &>(*this));
  }
};

// What SYCL's runtime classes have in common.
template <class Object> struct runtime_class : compared_by_state<Object>, with_info<Object>, on_our_backend {};
} // namespace detail::bases

// Defines an information descriptor. Its value is an expression in `self`, which is an `owner`.
#define __ANYWARP_SYCL_INFO(owner, name, type, ...)                                              \
  struct name {                                                                                  \
    using return_type = type;                                                                    \
    static return_type query([[maybe_unused]] const ::sycl::owner &self) { return __VA_ARGS__; } \
  };

} // namespace sycl
