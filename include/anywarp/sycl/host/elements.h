// What every kind of accessor offers: subscripts, iterators and sizes.
#pragma once

namespace sycl::detail {

// An accessor of no dimensions has one element.
constexpr int at_least_one(int dimensions) { return dimensions == 0 ? 1 : dimensions; }

// Walks a box of several dimensions, row by row.
template <class T, int D> class box_iterator {
public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T *;
  using reference = T &;

  box_iterator() = default;
  box_iterator(T *first, range<D> part, range<D> whole, difference_type at)
      : first_(first), part_(part), whole_(whole), at_(at) {}
  operator box_iterator<const T, D>() const { return {first_, part_, whole_, at_}; }

  T &operator*() const {
    if (part_ == whole_) return first_[at_];
    return first_[position(delinearise(at_, part_), whole_)];
  }
  T *operator->() const { return &**this; }
  T &operator[](difference_type steps) const { return *(*this + steps); }

  box_iterator &operator+=(difference_type steps) { return at_ += steps, *this; }
  box_iterator &operator-=(difference_type steps) { return *this += -steps; }
  box_iterator &operator++() { return *this += 1; }
  box_iterator &operator--() { return *this -= 1; }
  box_iterator operator++(int) { return std::exchange(*this, *this + 1); }
  box_iterator operator--(int) { return std::exchange(*this, *this - 1); }
  friend box_iterator operator+(box_iterator start, difference_type steps) { return start += steps; }
  friend box_iterator operator+(difference_type steps, box_iterator start) { return start += steps; }
  friend box_iterator operator-(box_iterator start, difference_type steps) { return start -= steps; }
  friend difference_type operator-(const box_iterator &a, const box_iterator &b) { return a.at_ - b.at_; }
#define __ANYWARP_COMPARE(op) \
  friend bool operator op(const box_iterator &a, const box_iterator &b) { return a.at_ op b.at_; }
  __ANYWARP_COMPARE(==)
  __ANYWARP_COMPARE(!=)
  __ANYWARP_COMPARE(<)
  __ANYWARP_COMPARE(<=)
  __ANYWARP_COMPARE(>)
  __ANYWARP_COMPARE(>=)
#undef __ANYWARP_COMPARE

private:
  T *first_ = nullptr;
  range<D> part_, whole_;
  difference_type at_ = 0;
};

// `Reference` is `T &`, or the legacy `atomic`.
template <class Reference, class T> __ANYWARP_SYCL_INLINE Reference refer_to(T *element) {
  if constexpr (std::is_reference_v<Reference>) return *element;
  else return Reference(element);
}

// What `accessor[i]` gives when more subscripts are to come.
template <class T, int Left, class Reference> struct row {
  T *first;
  // The elements from one index to the next, for the last subscript but one.
  std::size_t pitch;
  __ANYWARP_SYCL_INLINE decltype(auto) operator[](std::size_t index) const {
    if constexpr (Left == 1) return refer_to<Reference>(first + index);
    else return row<T, 1, Reference>{first + index * pitch, 0};
  }
};

namespace bases {
// `State` has `first()`, the `part` that is accessed, and the `whole()` that this lies in.
template <class T, int D, class State, class Reference = T &> class elements {
  static constexpr int N = at_least_one(D);
  template <class U> using iterator_to = std::conditional_t<N == 1, U *, box_iterator<U, N>>;

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using iterator = iterator_to<T>;
  using const_iterator = iterator_to<const T>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;
  using difference_type = std::ptrdiff_t;
  using size_type = std::size_t;

  __ANYWARP_SYCL_INLINE range<N> get_range() const { return state_.part; }
  __ANYWARP_SYCL_INLINE size_type size() const noexcept { return state_.part.size(); }
  size_type byte_size() const noexcept { return size() * sizeof(T); }
  size_type max_size() const noexcept { return PTRDIFF_MAX; }
  bool empty() const noexcept { return size() == 0; }
  size_type get_count() const { return size(); }
  size_type get_size() const { return byte_size(); }

  __ANYWARP_SYCL_INLINE T *data_pointer() const { return state_.first(); }

  __ANYWARP_SYCL_INLINE Reference operator[](id<N> index) const {
    return refer_to<Reference>(state_.first() + position(index, state_.whole()));
  }
  // An item converts both to an id and to a number.
  template <class Index, only_if<std::is_convertible_v<Index, std::size_t> &&
                                 !(std::is_class_v<Index> && std::is_convertible_v<Index, id<N>>)> = 0>
  __ANYWARP_SYCL_INLINE decltype(auto) operator[](Index given) const {
    std::size_t index = given;
    if constexpr (N == 1) return refer_to<Reference>(state_.first() + index);
    else if constexpr (N == 2) return row<T, 1, Reference>{state_.first() + index * state_.whole()[1], 0};
    else return row<T, 2, Reference>{state_.first() + index * state_.whole()[1] * state_.whole()[2], state_.whole()[2]};
  }
  // A template would not serve the built-in operators.
  __ANYWARP_SYCL_INLINE operator std::conditional_t<D == 0, Reference, no_conversion>() const {
    if constexpr (D == 0) return refer_to<Reference>(state_.first());
    else return {};
  }

  iterator begin() const noexcept { return at(0); }
  iterator end() const noexcept { return at(size()); }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }
  reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return const_reverse_iterator(cend()); }
  const_reverse_iterator crend() const noexcept { return const_reverse_iterator(cbegin()); }

protected:
  friend inside;
  elements() = default;
  explicit elements(const State &state) : state_(state) {}

  State state_;

private:
  iterator at(difference_type index) const {
    if constexpr (N == 1) return state_.first() + index;
    else return {state_.first(), state_.part, state_.whole(), index};
  }
};
} // namespace bases

// Tells apart accessors, which are plain bytes. Its upper half is the runtime's mark of a placeholder.
[[gnu::visibility("default")]] inline std::uint64_t new_identity() {
  static std::atomic<std::uint32_t> count;
  return std::uint64_t(0xa5c1f00d) << 32 | ++count;
}

namespace bases {
template <class Accessor> struct compared_by_identity {
  friend bool operator==(const Accessor &a, const Accessor &b) {
    return inside::of(a).identity == inside::of(b).identity;
  }
  friend bool operator!=(const Accessor &a, const Accessor &b) { return !(a == b); }
};
} // namespace bases
struct hash_of_identity {
  template <class Accessor> std::size_t operator()(const Accessor &it) const { return inside::of(it).identity; }
};

} // namespace sycl::detail

// The members that each accessor class must declare for itself.
#define __ANYWARP_SYCL_ACCESSOR_MEMBERS(name)                                                                \
  void swap(name &other) { std::swap(this->state_, other.state_); }                                          \
  template <class Value = typename base::value_type, detail::only_if<D == 0 && !std::is_const_v<Value>> = 0> \
  const name &operator=(const detail::given<Value> &value) const {                                           \
    return *this->data_pointer() = value, *this;                                                             \
  }
