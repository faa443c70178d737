// sub_group_mask and group_ballot.
#pragma once

#define SYCL_EXT_ONEAPI_SUB_GROUP_MASK 2

namespace sycl::ext::oneapi {

class sub_group_mask {
  std::uint32_t bits = 0, lanes = max_bits;

  // The mask of the same size with these bits, as many as fit.
  sub_group_mask with(std::uint64_t wide) const { return {wide, lanes}; }
  sub_group_mask(std::uint64_t wide, std::uint32_t lanes) : bits(wide & ((1ull << lanes) - 1)), lanes(lanes) {}
  friend sub_group_mask group_ballot(sub_group, bool);

  template <class T> static constexpr std::size_t width = 8 * sizeof(T);

public:
  static constexpr std::size_t max_bits = sycl::detail::hardware::warp_size;

  struct reference {
    sub_group_mask &mask;
    id<1> lane;

    operator bool() const { return mask.test(lane); }
    bool operator~() const { return !*this; }
    reference &operator=(bool value) { return mask.set(lane, value), *this; }
    reference &operator=(const reference &other) { return *this = bool(other); }
    reference &flip() { return *this = !*this; }
  };

  sub_group_mask() = default;
  sub_group_mask(unsigned long long value) : bits(value) {}
  template <class T, std::size_t N> sub_group_mask(const marray<T, N> &values) { insert_bits(values); }

  bool test(id<1> lane) const { return lane[0] < lanes && bits >> lane[0] & 1; }
  bool operator[](id<1> lane) const { return test(lane); }
  reference operator[](id<1> lane) { return {*this, lane}; }
  bool all() const { return count() == lanes; }
  bool any() const { return bits != 0; }
  bool none() const { return bits == 0; }
  std::uint32_t count() const { return sycl::popcount(bits); }
  std::uint32_t size() const { return lanes; }
  id<1> find_low() const { return bits ? sycl::ctz(bits) : lanes; }
  id<1> find_high() const { return bits ? 31 - sycl::clz(bits) : lanes; }

  template <class T> void insert_bits(const T &value, id<1> at = 0) {
    using Element = sycl::detail::element_of<T>;
    for (std::size_t i = 0, shift = at; i < sizeof(T) / sizeof(Element) && shift < lanes;
         ++i, shift += width<Element>) {
      std::uint64_t field = sycl::detail::bits_of<Element>(-1);
      *this = with((bits & ~(field << shift)) | (sycl::detail::element_at(value, i) & field) << shift);
    }
  }
  template <class T> void extract_bits(T &value, id<1> at = 0) const {
    std::size_t shift = at - width<sycl::detail::element_of<T>>;
    value =
        sycl::detail::map<T>([&] { return (shift += width<sycl::detail::element_of<T>>) < lanes ? bits >> shift : 0; });
  }

  void set() { *this = with(~0ull); }
  void set(id<1> lane, bool value = true) {
    *this = with((bits & ~(1ull << lane[0])) | std::uint64_t(value) << lane[0]);
  }
  void reset() { bits = 0; }
  void reset(id<1> lane) { set(lane, false); }
  void reset_low() { reset(find_low()); }
  void reset_high() { reset(find_high()); }
  void flip() { *this = ~*this; }
  void flip(id<1> lane) { set(lane, !test(lane)); }

  sub_group_mask operator~() const { return with(~bits); }
#define __ANYWARP_OPERATOR(op, Operand, operand)                                                            \
  sub_group_mask operator op(const Operand &other) const { return with(std::uint64_t(bits) op (operand)); } \
  sub_group_mask &operator op##=(const Operand &other) { return *this = *this op other; }
  __ANYWARP_OPERATOR(&, sub_group_mask, other.bits)
  __ANYWARP_OPERATOR(|, sub_group_mask, other.bits)
  __ANYWARP_OPERATOR(^, sub_group_mask, other.bits)
  __ANYWARP_OPERATOR(<<, std::size_t, sycl::min(other, max_bits))
  __ANYWARP_OPERATOR(>>, std::size_t, sycl::min(other, max_bits))
#undef __ANYWARP_OPERATOR
  bool operator==(const sub_group_mask &other) const { return bits == other.bits; }
  bool operator!=(const sub_group_mask &other) const { return bits != other.bits; }
};

inline sub_group_mask group_ballot(sub_group, bool vote = true) {
  return {sycl::detail::hardware::ballot(vote), sycl::detail::hardware::lanes()};
}

} // namespace sycl::ext::oneapi
