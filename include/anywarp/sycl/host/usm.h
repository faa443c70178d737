// Unified shared memory.
#pragma once

namespace sycl {

namespace usm {
// The runtime knows these by their values.
enum class alloc : int { host, device, shared, unknown };
} // namespace usm

namespace detail {
inline std::uint64_t key_of(const context &owner) { return reinterpret_cast<std::uintptr_t>(inside::of(owner).get()); }

template <class T>
void *allocate(std::size_t alignment, std::size_t count, const device &on, const context &owner, usm::alloc kind) {
  if (kind != usm::alloc::host) require_member(owner, on);
  if (kind != usm::alloc::unknown) {
    constexpr aspect needed[] = {aspect::usm_host_allocations, aspect::usm_device_allocations,
                                 aspect::usm_shared_allocations};
    if (!on.has(needed[static_cast<int>(kind)])) fail(errc::feature_not_supported, "the device lacks this kind of USM");
  }
  bool is_sound = (alignment & (alignment - 1)) == 0 && count <= SIZE_MAX / sizeof(T);
  void *memory = nullptr;
  // A failure is a null pointer.
  if (is_sound)
    runtime::__anywarpSyclAllocate(inside::of(on), key_of(owner), static_cast<std::size_t>(kind), count * sizeof(T),
                                   std::max(alignment, alignof(T)), &memory);
  return memory;
}
} // namespace detail

// Defines a function for bytes and one for elements, with and without an alignment.
#define __ANYWARP_LIST(...) __VA_ARGS__
#define __ANYWARP_ALLOCATORS(suffix, parameters, ...)                                                              \
  template <class T>                                                                                               \
  T *aligned_alloc##suffix(std::size_t alignment, std::size_t count, __ANYWARP_LIST parameters,                    \
                           const property_list & = {}) {                                                           \
    return static_cast<T *>(detail::allocate<T>(alignment, count, __VA_ARGS__));                                   \
  }                                                                                                                \
  inline void *aligned_alloc##suffix(std::size_t alignment, std::size_t bytes, __ANYWARP_LIST parameters,          \
                                     const property_list & = {}) {                                                 \
    return detail::allocate<char>(alignment, bytes, __VA_ARGS__);                                                  \
  }                                                                                                                \
  template <class T> T *malloc##suffix(std::size_t count, __ANYWARP_LIST parameters, const property_list & = {}) { \
    return static_cast<T *>(detail::allocate<T>(0, count, __VA_ARGS__));                                           \
  }                                                                                                                \
  inline void *malloc##suffix(std::size_t bytes, __ANYWARP_LIST parameters, const property_list & = {}) {          \
    return detail::allocate<char>(0, bytes, __VA_ARGS__);                                                          \
  }
__ANYWARP_ALLOCATORS(, (const device &on, const context &owner, usm::alloc kind), on, owner, kind)
__ANYWARP_ALLOCATORS(, (const queue &on, usm::alloc kind), on.get_device(), on.get_context(), kind)
__ANYWARP_ALLOCATORS(_device, (const device &on, const context &owner), on, owner, usm::alloc::device)
__ANYWARP_ALLOCATORS(_device, (const queue &on), on.get_device(), on.get_context(), usm::alloc::device)
__ANYWARP_ALLOCATORS(_shared, (const device &on, const context &owner), on, owner, usm::alloc::shared)
__ANYWARP_ALLOCATORS(_shared, (const queue &on), on.get_device(), on.get_context(), usm::alloc::shared)
__ANYWARP_ALLOCATORS(_host, (const context &owner), owner.get_devices()[0], owner, usm::alloc::host)
__ANYWARP_ALLOCATORS(_host, (const queue &on), on.get_context().get_devices()[0], on.get_context(), usm::alloc::host)
#undef __ANYWARP_ALLOCATORS
#undef __ANYWARP_LIST

inline void free(void *memory, const context &) { detail::runtime::check(detail::runtime::__anywarpSyclFree(memory)); }
inline void free(void *memory, const queue &on) { free(memory, on.get_context()); }

inline usm::alloc get_pointer_type(const void *pointer, const context &owner) {
  std::size_t kind;
  detail::runtime::check(detail::runtime::__anywarpSyclFindAllocation(pointer, detail::key_of(owner), &kind, nullptr));
  return static_cast<usm::alloc>(kind);
}

inline device get_pointer_device(const void *pointer, const context &owner) {
  std::size_t kind;
  device found;
  detail::runtime::check(
      detail::runtime::__anywarpSyclFindAllocation(pointer, detail::key_of(owner), &kind, &detail::inside::of(found)));
  if (static_cast<usm::alloc>(kind) == usm::alloc::unknown)
    detail::fail(errc::invalid, "the pointer is not USM of this context");
  return static_cast<usm::alloc>(kind) == usm::alloc::host ? owner.get_devices()[0] : found;
}

template <class T, usm::alloc Kind, std::size_t Alignment = 0> class usm_allocator {
  static_assert(Kind == usm::alloc::host || Kind == usm::alloc::shared,
                "a container needs memory that the host can use");

public:
  using value_type = T;
  using propagate_on_container_copy_assignment = std::true_type;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  template <class U> struct rebind {
    using other = usm_allocator<U, Kind, Alignment>;
  };

  usm_allocator(const context &owner, const device &on, const property_list &properties = {})
      : context_(owner), device_(on), properties_(properties) {}
  usm_allocator(const queue &on, const property_list &properties = {})
      : usm_allocator(on.get_context(), on.get_device(), properties) {}
  // A container still uses an allocator that it has moved from, so a move is a copy.
  usm_allocator(const usm_allocator &) = default;
  usm_allocator &operator=(const usm_allocator &) = default;
  template <class U>
  usm_allocator(const usm_allocator<U, Kind, Alignment> &other) noexcept
      : context_(other.context_), device_(other.device_), properties_(other.properties_) {}

  T *allocate(std::size_t count) {
    T *memory = aligned_alloc<T>(Alignment, count, device_, context_, Kind);
    if (memory == nullptr && count != 0) detail::fail(errc::memory_allocation, "there is not enough memory");
    return memory;
  }
  void deallocate(T *memory, std::size_t) { free(memory, context_); }

  template <class Property> bool has_property() const noexcept { return properties_.has_property<Property>(); }
  template <class Property> Property get_property() const { return properties_.get_property<Property>(); }

  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator==(const usm_allocator<U, OtherKind, OtherAlignment> &other) const {
    return Kind == OtherKind && Alignment == OtherAlignment && context_ == other.context_ && device_ == other.device_;
  }
  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator!=(const usm_allocator<U, OtherKind, OtherAlignment> &other) const {
    return !(*this == other);
  }

private:
  template <class, usm::alloc, std::size_t> friend class usm_allocator;
  context context_;
  device device_;
  property_list properties_;
};

} // namespace sycl
