// atomic_ref and atomic_fence.
#pragma once

namespace sycl {

namespace detail {
constexpr int builtin_order(memory_order order) {
  constexpr int orders[] = {__ATOMIC_RELAXED, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE, __ATOMIC_ACQ_REL, __ATOMIC_SEQ_CST};
  return orders[int(order)];
}
} // namespace detail

inline void atomic_fence(memory_order order, memory_scope scope) {
  if (order == memory_order::relaxed || scope == memory_scope::work_item) return;
#ifdef __SYCL_DEVICE_ONLY__
  // clang gives its own fences no scope on this target.
#define __ANYWARP_FENCE(kind)                                                                   \
  if (scope <= memory_scope::work_group) __asm__ volatile("fence." kind ".cta;" ::: "memory");  \
  else if (scope == memory_scope::device) __asm__ volatile("fence." kind ".gpu;" ::: "memory"); \
  else __asm__ volatile("fence." kind ".sys;" ::: "memory");
  if (order == memory_order::seq_cst) {
    __ANYWARP_FENCE("sc")
  } else {
    __ANYWARP_FENCE("acq_rel")
  }
#undef __ANYWARP_FENCE
#else
  __atomic_thread_fence(detail::builtin_order(order));
#endif
}

template <class T, memory_order Order, memory_scope Scope,
          access::address_space Space = access::address_space::generic_space>
class atomic_ref {
  static_assert(detail::is_number<T> || std::is_pointer_v<T>, "atomic_ref takes a number or a pointer");
  using bits = detail::bits_of<T>;
  T *address;

  // Every access is relaxed, between fences of the right scope.
  template <class Access> static auto ordered(memory_order order, memory_scope scope, Access access) {
    if (order >= memory_order::release) atomic_fence(order, scope);
    auto result = access();
    if (order != memory_order::relaxed && order != memory_order::release) atomic_fence(memory_order::acquire, scope);
    return result;
  }

  // For what has no instruction of its own.
  template <class Change> T update(memory_order order, memory_scope scope, Change change) const {
    return ordered(order, scope, [&] {
      T seen = load(memory_order::relaxed);
      while (!compare_exchange_strong(seen, change(seen), memory_order::relaxed)) {}
      return seen;
    });
  }

public:
  using value_type = T;
  using difference_type = std::conditional_t<std::is_pointer_v<T>, std::ptrdiff_t, T>;
  static constexpr std::size_t required_alignment = sizeof(T);
  static constexpr bool is_always_lock_free = true;
  static constexpr memory_order default_read_order = Order == memory_order::acq_rel ? memory_order::acquire : Order;
  static constexpr memory_order default_write_order = Order == memory_order::acq_rel ? memory_order::release : Order;
  static constexpr memory_order default_read_modify_write_order = Order;
  static constexpr memory_scope default_scope = Scope;

  explicit atomic_ref(T &object) : address(__builtin_addressof(object)) {}
  atomic_ref(const atomic_ref &) noexcept = default;
  atomic_ref &operator=(const atomic_ref &) = delete;
  bool is_lock_free() const noexcept { return true; }

  T load(memory_order order = default_read_order, memory_scope scope = Scope) const noexcept {
    return bit_cast<T>(ordered(order, scope, [&] { return __atomic_load_n((bits *)address, __ATOMIC_RELAXED); }));
  }
  void store(T value, memory_order order = default_write_order, memory_scope scope = Scope) const noexcept {
    ordered(order, scope,
            [&] { return __atomic_store_n((bits *)address, bit_cast<bits>(value), __ATOMIC_RELAXED), 0; });
  }
  T exchange(T value, memory_order order = Order, memory_scope scope = Scope) const noexcept {
    auto swap = [&] { return __atomic_exchange_n((bits *)address, bit_cast<bits>(value), __ATOMIC_RELAXED); };
    return bit_cast<T>(ordered(order, scope, swap));
  }
  operator T() const noexcept { return load(); }
  T operator=(T value) const noexcept { return store(value), value; }

  bool compare_exchange_strong(T &expected, T value, memory_order order = Order,
                               memory_scope scope = Scope) const noexcept {
    bits seen = bit_cast<bits>(expected);
    bool is_done = ordered(order, scope, [&] {
      return __atomic_compare_exchange_n((bits *)address, &seen, bit_cast<bits>(value), false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED);
    });
    if (!is_done) expected = bit_cast<T>(seen);
    return is_done;
  }
  bool compare_exchange_strong(T &expected, T value, memory_order success, memory_order failure,
                               memory_scope scope = Scope) const noexcept {
    memory_order stronger = failure > success ? failure : success;
    bool needs_both = success == memory_order::release && failure == memory_order::acquire;
    return compare_exchange_strong(expected, value, needs_both ? memory_order::acq_rel : stronger, scope);
  }
  template <class... Orders> bool compare_exchange_weak(T &expected, T value, Orders... orders) const noexcept {
    return compare_exchange_strong(expected, value, orders...);
  }

#define __ANYWARP_FETCH(name, Operand, is_builtin, builtin_operand, otherwise)                                         \
  T fetch_##name(Operand x, memory_order order = Order, memory_scope scope = Scope) const noexcept {                   \
    if constexpr (is_builtin)                                                                                          \
      return ordered(order, scope, [&] { return __atomic_fetch_##name(address, builtin_operand, __ATOMIC_RELAXED); }); \
    else return update(order, scope, [&](T old) { return otherwise; });                                                \
  }
  __ANYWARP_FETCH(add, difference_type, !detail::is_small_float<T>, x * stride(), old + x)
  __ANYWARP_FETCH(min, T, std::is_integral_v<T>, x, sycl::fmin(old, x))
  __ANYWARP_FETCH(max, T, std::is_integral_v<T>, x, sycl::fmax(old, x))
  __ANYWARP_FETCH(and, T, std::is_integral_v<T>, x, old & x)
  __ANYWARP_FETCH(or, T, std::is_integral_v<T>, x, old | x)
  __ANYWARP_FETCH(xor, T, std::is_integral_v<T>, x, old ^ x)
#undef __ANYWARP_FETCH
  T fetch_sub(difference_type x, memory_order order = Order, memory_scope scope = Scope) const noexcept {
    if constexpr (detail::is_real<T>) return fetch_add(-x, order, scope);
    else return fetch_add(0 - bits(x), order, scope);
  }

  T operator+=(difference_type x) const noexcept { return fetch_add(x) + x; }
  T operator-=(difference_type x) const noexcept { return fetch_sub(x) - x; }
  T operator&=(T x) const noexcept { return fetch_and(x) & x; }
  T operator|=(T x) const noexcept { return fetch_or(x) | x; }
  T operator^=(T x) const noexcept { return fetch_xor(x) ^ x; }
  T operator++() const noexcept { return *this += 1; }
  T operator--() const noexcept { return *this -= 1; }
  T operator++(int) const noexcept { return fetch_add(1); }
  T operator--(int) const noexcept { return fetch_sub(1); }

private:
  // The built-in function moves a pointer by bytes.
  static constexpr difference_type stride() { return std::is_pointer_v<T> ? sizeof(std::remove_pointer_t<T>) : 1; }
};

} // namespace sycl
