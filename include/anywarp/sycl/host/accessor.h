// The accessors of buffers: for commands, and for the host.
#pragma once

namespace sycl {

template <access_mode Mode, target Target> struct mode_target_tag_t {
  explicit mode_target_tag_t() = default;
};
template <access_mode Mode> struct mode_tag_t : mode_target_tag_t<Mode, target::device> {
  explicit mode_tag_t() = default;
};

inline constexpr mode_tag_t<access_mode::read> read_only{};
inline constexpr mode_tag_t<access_mode::write> write_only{};
inline constexpr mode_tag_t<access_mode::read_write> read_write{};
inline constexpr mode_target_tag_t<access_mode::read, target::host_task> read_only_host_task{};
inline constexpr mode_target_tag_t<access_mode::write, target::host_task> write_only_host_task{};
inline constexpr mode_target_tag_t<access_mode::read_write, target::host_task> read_write_host_task{};
inline constexpr mode_target_tag_t<access_mode::read, target::constant_buffer> read_constant{};

namespace detail {

template <class T, access_mode Mode> using accessed = std::conditional_t<Mode == access_mode::read, const T, T>;

template <class T, access::address_space Space> struct legacy_atomic : atomic<T, Space> {
  explicit legacy_atomic(T *element) : atomic<T, Space>(multi_ptr<T, Space>(element)) {}
};

template <class T, access_mode Mode, access::address_space Space>
using reference_in = std::conditional_t<Mode == access_mode::atomic, legacy_atomic<T, Space>, accessed<T, Mode> &>;

// One accessor converts to another that has the same elements, and that only reads them.
template <class From, access_mode FromMode, class To, access_mode ToMode>
inline constexpr bool may_convert =
    std::is_same_v<const From, const To> &&
    (ToMode == access_mode::read ? FromMode == access_mode::read || FromMode == access_mode::read_write
                                 : FromMode == ToMode);

// Kernels copy this as bytes.
template <class T, int N> struct buffer_view {
  // The element at the offset. In a placeholder it is `identity`, until the runtime puts the address into a launch.
  T *data = nullptr;
  range<N> part, all;
  id<N> offset;
  runtime::buffer *handle = nullptr;
  std::uint64_t identity = 0;
  runtime::access how = {};
  bool is_placeholder = false, has_no_init = false;

  buffer_view() = default;
  template <class U, class A>
  buffer_view(buffer<U, N, A> &whole, range<N> part, id<N> offset, access_mode mode, bool on_host,
              const property_list &properties)
      : part(part), all(whole.get_range()), offset(offset), handle(inside::of(whole)->handle), identity(new_identity()),
        has_no_init(properties.has_property<property::no_init>()) {
    if (!lies_within(offset, part, all)) fail(errc::invalid, "an accessor must lie within its buffer");
    if (has_no_init && mode == access_mode::read)
      fail(errc::invalid, "an accessor that only reads cannot have no_init");
    bool discards = has_no_init || mode == access_mode::discard_write || mode == access_mode::discard_read_write;
    how = {mode != access_mode::read, discards && part == all, on_host};
  }

  __ANYWARP_SYCL_INLINE T *first() const { return data; }
  __ANYWARP_SYCL_INLINE const range<N> &whole() const { return all; }
  __ANYWARP_SYCL_INLINE T *start() const { return data - position(offset, all); }
  T *within(void *address) const { return static_cast<T *>(address) + position(offset, all); }

  runtime::block block_at(const void *address) const {
    auto size = [](const range<N> &sizes, int axis) { return axis < N ? sizes[N - 1 - axis] : 1; };
    return {address, size(part, 0) * sizeof(T), size(part, 1), size(part, 2), size(all, 0) * sizeof(T), size(all, 1)};
  }
};

template <class T, int N> struct held_view : buffer_view<T, N> {
  using buffer_view<T, N>::buffer_view;
  // In this order, so that the hold ends before the buffer waits for it.
  std::shared_ptr<buffer_state> owner;
  std::shared_ptr<host_hold> hold;
};

namespace bases {
template <class T, int D, class View, class Reference> class buffer_elements : public elements<T, D, View, Reference> {
public:
  __ANYWARP_SYCL_INLINE id<at_least_one(D)> get_offset() const { return this->state_.offset; }

  template <class Property> bool has_property() const noexcept {
    return std::is_same_v<Property, property::no_init> && this->state_.has_no_init;
  }
  template <class Property> Property get_property() const {
    return (has_property<Property>() ? property_list(no_init) : property_list()).template get_property<Property>();
  }

protected:
  using elements<T, D, View, Reference>::elements;
};
} // namespace bases

inline runtime::group *group_of(handler &);

template <class U, class T> using when_same_element = only_if<std::is_same_v<U, T> || std::is_same_v<const U, T>>;

} // namespace detail

// Lists an accessor's constructors after the buffer and any handler, as F(parameters, part, offset).
#define __ANYWARP_FORMS(F, tag)                    \
  F((), whole_part(source), id<N>())               \
  F((, tag), whole_part(source), id<N>())          \
  F((, range<N> part), part, id<N>())              \
  F((, range<N> part, tag), part, id<N>())         \
  F((, range<N> part, id<N> offset), part, offset) \
  F((, range<N> part, id<N> offset, tag), part, offset)
#define __ANYWARP_LIST(...) __VA_ARGS__
#define __ANYWARP_WHOLE_PART                                                 \
  template <class Buffer> static range<N> whole_part(const Buffer &source) { \
    if constexpr (D == 0) return std::min<std::size_t>(source.size(), 1);    \
    else return source.get_range();                                          \
  }

template <class T, int D, access_mode Mode, target Target, access::placeholder IsPlaceholder>
class accessor : public detail::buffer_elements<detail::accessed<T, Mode>, D,
                                                detail::buffer_view<std::remove_const_t<T>, detail::at_least_one(D)>,
                                                detail::reference_in<T, Mode, access::address_space::global_space>>,
                 public detail::compared_by_identity<accessor<T, D, Mode, Target, IsPlaceholder>> {
  static_assert(!std::is_const_v<T> || Mode == access_mode::read, "an accessor of const elements can only read");
  static constexpr int N = detail::at_least_one(D);
  using view = detail::buffer_view<std::remove_const_t<T>, N>;
  using base = detail::buffer_elements<detail::accessed<T, Mode>, D, view,
                                       detail::reference_in<T, Mode, access::address_space::global_space>>;
  using tag = mode_target_tag_t<Mode, Target>;

public:
  template <access::decorated Decorated>
  using accessor_ptr = multi_ptr<typename base::value_type, access::address_space::global_space, Decorated>;

  accessor() = default;
#define __ANYWARP_CONSTRUCTORS(parameters, part, offset)                                                            \
  template <class U, class A, detail::when_same_element<U, T> = 0>                                                  \
  accessor(buffer<U, N, A> &source __ANYWARP_LIST parameters, const property_list &properties = {})                 \
      : base(make(source, nullptr, part, offset, properties)) {}                                                    \
  template <class U, class A, detail::when_same_element<U, T> = 0>                                                  \
  accessor(buffer<U, N, A> &source, handler &group __ANYWARP_LIST parameters, const property_list &properties = {}) \
      : base(make(source, &group, part, offset, properties)) {}
  __ANYWARP_FORMS(__ANYWARP_CONSTRUCTORS, tag)
#undef __ANYWARP_CONSTRUCTORS
  template <class U, access_mode From, access::placeholder Other,
            detail::only_if<detail::may_convert<U, From, T, Mode>> = 0>
  __ANYWARP_SYCL_INLINE accessor(const accessor<U, D, From, Target, Other> &other) : base(detail::inside::of(other)) {}

  __ANYWARP_SYCL_ACCESSOR_MEMBERS(accessor)
  bool is_placeholder() const { return this->state_.is_placeholder; }

  template <access::decorated Decorated> __ANYWARP_SYCL_INLINE accessor_ptr<Decorated> get_multi_ptr() const noexcept {
    return accessor_ptr<Decorated>(this->state_.start());
  }
  __ANYWARP_SYCL_INLINE auto get_pointer() const noexcept {
    typename base::value_type *start = this->state_.start();
    if constexpr (Target == target::host_task) return start;
    else if constexpr (Target == target::constant_buffer) return constant_ptr<T>(const_cast<T *>(start));
    else return global_ptr<typename base::value_type>(start);
  }

private:
  __ANYWARP_WHOLE_PART
  template <class Buffer>
  [[gnu::noinline]] static view make(Buffer &source, handler *group, range<N> part, id<N> offset,
                                     const property_list &properties) {
    using namespace detail::runtime;
    view made(source, part, offset, Mode, Target == target::host_task, properties);
    made.is_placeholder = group == nullptr;
    if (group != nullptr)
      made.data = made.within(ask<void *>(__anywarpSyclRequire, detail::group_of(*group), made.handle, made.how));
    else if (made.how.on_host) made.data = made.within(ask<void *>(__anywarpSyclHostAddress, made.handle));
    else made.data = reinterpret_cast<decltype(made.data)>(made.identity);
    return made;
  }
};

template <class T, int D, access_mode Mode>
class host_accessor : public detail::buffer_elements<detail::accessed<T, Mode>, D,
                                                     detail::held_view<std::remove_const_t<T>, detail::at_least_one(D)>,
                                                     detail::accessed<T, Mode> &>,
                      public detail::compared_by_identity<host_accessor<T, D, Mode>> {
  static constexpr int N = detail::at_least_one(D);
  using view = detail::held_view<std::remove_const_t<T>, N>;
  using base = detail::buffer_elements<detail::accessed<T, Mode>, D, view, detail::accessed<T, Mode> &>;

public:
  host_accessor() = default;
#define __ANYWARP_CONSTRUCTOR(parameters, part, offset)                                                  \
  template <class U, class A, detail::when_same_element<U, T> = 0>                                       \
  host_accessor(buffer<U, N, A> &source __ANYWARP_LIST parameters, const property_list &properties = {}) \
      : base(make(source, part, offset, properties)) {}
  __ANYWARP_FORMS(__ANYWARP_CONSTRUCTOR, mode_tag_t<Mode>)
#undef __ANYWARP_CONSTRUCTOR
  template <class U, access_mode From, detail::only_if<detail::may_convert<U, From, T, Mode>> = 0>
  host_accessor(const host_accessor<U, D, From> &other) : base(detail::inside::of(other)) {}

  __ANYWARP_SYCL_ACCESSOR_MEMBERS(host_accessor)
  typename base::value_type *get_pointer() const noexcept { return this->state_.start(); }

private:
  __ANYWARP_WHOLE_PART
  template <class Buffer>
  [[gnu::noinline]] static view make(Buffer &source, range<N> part, id<N> offset, const property_list &properties) {
    view made(source, part, offset, Mode, true, properties);
    made.owner = detail::inside::of(source);
    made.hold = std::make_shared<detail::host_hold>(made.handle, made.how);
    made.data = made.within(made.hold->address);
    return made;
  }
};

// SYCL 1.2.1's name for a host accessor.
template <class T, int D, access_mode Mode, access::placeholder IsPlaceholder>
class accessor<T, D, Mode, target::host_buffer, IsPlaceholder> : public host_accessor<T, D, Mode> {
public:
  using host_accessor<T, D, Mode>::host_accessor;
  using host_accessor<T, D, Mode>::operator=;
  bool is_placeholder() const { return false; }
};

// Lists the parameters that may come between the buffer and a tag, as F(parameters).
#define __ANYWARP_GUIDES(F, ...) \
  F((__VA_ARGS__))               \
  F((__VA_ARGS__, detail::given<range<N>>)) F((__VA_ARGS__, detail::given<range<N>>, detail::given<id<N>>))
#define __ANYWARP_ACCESSOR_GUIDES(parameters)                                                      \
  template <class T, int N, class A>                                                               \
  accessor(__ANYWARP_LIST parameters, const property_list & = {}) -> accessor<T, N>;               \
  template <class T, int N, class A, access_mode Mode, target Target>                              \
  accessor(__ANYWARP_LIST parameters, mode_target_tag_t<Mode, Target>, const property_list & = {}) \
      -> accessor<T, N, Mode, Target>;
#define __ANYWARP_HOST_GUIDES(parameters)                                                      \
  template <class T, int N, class A>                                                           \
  host_accessor(__ANYWARP_LIST parameters, const property_list & = {}) -> host_accessor<T, N>; \
  template <class T, int N, class A, access_mode Mode>                                         \
  host_accessor(__ANYWARP_LIST parameters, mode_tag_t<Mode>, const property_list & = {}) -> host_accessor<T, N, Mode>;
__ANYWARP_GUIDES(__ANYWARP_ACCESSOR_GUIDES, buffer<T, N, A> &)
__ANYWARP_GUIDES(__ANYWARP_ACCESSOR_GUIDES, buffer<T, N, A> &, handler &)
__ANYWARP_GUIDES(__ANYWARP_HOST_GUIDES, buffer<T, N, A> &)
#undef __ANYWARP_HOST_GUIDES
#undef __ANYWARP_ACCESSOR_GUIDES
#undef __ANYWARP_GUIDES
#undef __ANYWARP_WHOLE_PART
#undef __ANYWARP_LIST
#undef __ANYWARP_FORMS

template <class T, int D, class A>
template <class... Arguments>
auto buffer<T, D, A>::get_access(Arguments &&...arguments) {
  return accessor(*this, std::forward<Arguments>(arguments)...);
}
template <class T, int D, class A>
template <class... Arguments>
auto buffer<T, D, A>::get_host_access(Arguments &&...arguments) {
  return host_accessor(*this, std::forward<Arguments>(arguments)...);
}

template <class T, int D, access_mode M, target Target, access::placeholder P>
struct is_property_of<property::no_init, accessor<T, D, M, Target, P>> : std::true_type {};
template <class T, int D, access_mode M>
struct is_property_of<property::no_init, host_accessor<T, D, M>> : std::true_type {};

} // namespace sycl

template <class T, int D, sycl::access_mode M, sycl::target Target, sycl::access::placeholder P>
struct std::hash<sycl::accessor<T, D, M, Target, P>> : sycl::detail::hash_of_identity {};
template <class T, int D, sycl::access_mode M>
struct std::hash<sycl::host_accessor<T, D, M>> : sycl::detail::hash_of_identity {};
