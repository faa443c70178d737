// atomic_ref and atomic_fence.
#pragma once

namespace sycl {

namespace detail {
constexpr int builtin_order(memory_order order) {
  constexpr int orders[] = {__ATOMIC_RELAXED, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE, __ATOMIC_ACQ_REL, __ATOMIC_SEQ_CST};
  return orders[int(order)];
}

// NVIDIA takes clang's atomics to span the device, so those that span the system are spelled in PTX.
#ifdef __SYCL_DEVICE_ONLY__
constexpr bool needs_system_ptx(memory_scope scope) { return scope == memory_scope::system; }
#define __ANYWARP_SYSTEM(instruction, kind, operands)                         \
  __asm__ volatile("atom.relaxed.sys." instruction " %0, [%1], " operands ";" \
                   : "+" kind(old) : "l"(address), kind(value) : "memory")
#else
constexpr bool needs_system_ptx(memory_scope) { return false; }
#define __ANYWARP_SYSTEM(instruction, kind, operands) __builtin_trap()
#endif

// Gives what was there, which is `old` if it has stored `value`.
template <class Bits> Bits compare_and_swap(Bits *address, Bits old, Bits value, memory_scope scope) {
  if (!needs_system_ptx(scope) || sizeof(Bits) == 1)
    __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  else if constexpr (sizeof(Bits) == 2) __ANYWARP_SYSTEM("cas.b16", "h", "%0, %2");
  else if constexpr (sizeof(Bits) == 4) __ANYWARP_SYSTEM("cas.b32", "r", "%0, %2");
  else if constexpr (sizeof(Bits) == 8) __ANYWARP_SYSTEM("cas.b64", "l", "%0, %2");
  return old;
}

template <class T, class Addend> T fetch_add(T *address, Addend value, memory_scope scope) {
  T old{};
  if (!needs_system_ptx(scope) || sizeof(T) < 4) return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
  else if constexpr (std::is_same_v<T, float>) __ANYWARP_SYSTEM("add.f32", "f", "%2");
  else if constexpr (std::is_same_v<T, double>) __ANYWARP_SYSTEM("add.f64", "d", "%2");
  else if constexpr (sizeof(T) == 4) __ANYWARP_SYSTEM("add.u32", "r", "%2");
  else if constexpr (sizeof(T) == 8) __ANYWARP_SYSTEM("add.u64", "l", "%2");
  return old;
}
#undef __ANYWARP_SYSTEM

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
      while (!compare_exchange_strong(seen, change(seen), memory_order::relaxed, scope)) {}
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
    if (detail::needs_system_ptx(scope)) return update(order, scope, [&](T) { return value; });
    auto swap = [&] { return __atomic_exchange_n((bits *)address, bit_cast<bits>(value), __ATOMIC_RELAXED); };
    return bit_cast<T>(ordered(order, scope, swap));
  }
  operator T() const noexcept { return load(); }
  T operator=(T value) const noexcept { return store(value), value; }

  bool compare_exchange_strong(T &expected, T value, memory_order order = Order,
                               memory_scope scope = Scope) const noexcept {
    bits old = bit_cast<bits>(expected);
    auto swap = [&] { return detail::compare_and_swap((bits *)address, old, bit_cast<bits>(value), scope); };
    bits seen = ordered(order, scope, swap);
    if (seen != old) expected = bit_cast<T>(seen);
    return seen == old;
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

#define __ANYWARP_FETCH(name, changed)                                                                     \
  T fetch_##name(T x, memory_order order = Order, memory_scope scope = Scope) const noexcept {             \
    if constexpr (std::is_integral_v<T>)                                                                   \
      if (!detail::needs_system_ptx(scope))                                                                \
        return ordered(order, scope, [&] { return __atomic_fetch_##name(address, x, __ATOMIC_RELAXED); }); \
    return update(order, scope, [&](T old) { return changed; });                                           \
  }
  __ANYWARP_FETCH(min, old != old || x < old ? x : old)
  __ANYWARP_FETCH(max, old != old || x > old ? x : old)
  __ANYWARP_FETCH(and, old & x)
  __ANYWARP_FETCH(or, old | x)
  __ANYWARP_FETCH(xor, old ^ x)
#undef __ANYWARP_FETCH
  T fetch_add(difference_type x, memory_order order = Order, memory_scope scope = Scope) const noexcept {
    if constexpr (detail::is_small_float<T>) return update(order, scope, [&](T old) { return old + x; });
    else return ordered(order, scope, [&] { return detail::fetch_add(address, difference_type(x * stride()), scope); });
  }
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
