// reducer: what a kernel adds its values to. It is a view of the work-item's partial results.
#pragma once

namespace sycl {

// Sum is T, or maybe<T> where no identity is known.
template <class T, class Operation, int Dims, class Sum> class reducer {
  Sum *sums;
  const Sum &neutral;
  const Operation &operation;

  template <template <class> class Family, class Same>
  using only_for = detail::only_if<Dims == 0 && detail::is_one_of<Same, Family>>;

public:
  using value_type = T;
  using binary_operation = Operation;
  static constexpr int dimensions = Dims;

  __ANYWARP_SYCL_INLINE reducer(Sum *sums, const Sum &neutral, const Operation &operation)
      : sums(sums), neutral(neutral), operation(operation) {}
  reducer(const reducer &) = delete;
  reducer &operator=(const reducer &) = delete;

  template <int D = Dims, detail::only_if<D == 0> = 0> __ANYWARP_SYCL_INLINE reducer &combine(const T &partial) {
    *sums = detail::combine(operation, *sums, Sum(partial));
    return *this;
  }
  template <int D = Dims, detail::only_if<D == 1> = 0>
  __ANYWARP_SYCL_INLINE reducer<T, Operation, 0, Sum> operator[](std::size_t index) {
    return {sums + index, neutral, operation};
  }
  template <class S = Sum, detail::only_if<std::is_same_v<S, T>> = 0> __ANYWARP_SYCL_INLINE T identity() const {
    return neutral;
  }

#define __ANYWARP_SHORTHAND(op, family)                          \
  template <class O = Operation, only_for<family, O> = 0>        \
  __ANYWARP_SYCL_INLINE reducer &operator op(const T &partial) { \
    return combine(partial);                                     \
  }
  __ANYWARP_SHORTHAND(+=, std::plus)
  __ANYWARP_SHORTHAND(*=, std::multiplies)
  __ANYWARP_SHORTHAND(&=, std::bit_and)
  __ANYWARP_SHORTHAND(|=, std::bit_or)
  __ANYWARP_SHORTHAND(^=, std::bit_xor)
#undef __ANYWARP_SHORTHAND
  template <class O = Operation, only_for<std::plus, O> = 0> __ANYWARP_SYCL_INLINE reducer &operator++() {
    return combine(1);
  }
  template <class O = Operation, only_for<std::plus, O> = 0> __ANYWARP_SYCL_INLINE void operator++(int) { combine(1); }
};

} // namespace sycl
