// Specialization constants. Those that were set travel as a table in device memory.
#pragma once

namespace sycl {

template <class T> class specialization_id {
public:
  using value_type = T;
  template <class... Arguments>
  explicit constexpr specialization_id(Arguments &&...arguments) : state_(std::forward<Arguments>(arguments)...) {}
  specialization_id(const specialization_id &) = delete;
  specialization_id &operator=(const specialization_id &) = delete;

private:
  friend detail::inside;
  T state_;
};

namespace detail {

template <auto &Constant> using constant_type = typename std::remove_reference_t<decltype(Constant)>::value_type;

// A hash of the constant's name, which unlike its address is the same on host and device. It is never 0.
template <auto &Constant> constexpr std::uint64_t hash_name() {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (char letter : __PRETTY_FUNCTION__) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash | 1;
}
template <auto &Constant> inline constexpr std::uint64_t constant_key = hash_name<Constant>();

// Each entry of a table is a key, a count of words, and those words. The first for a key holds, and 0 ends the table.
template <auto &Constant> constant_type<Constant> look_up(const std::uint64_t *entry) {
  for (; entry != nullptr && entry[0] != 0; entry += 2 + entry[1]) {
    if (entry[0] != constant_key<Constant>) continue;
    alignas(constant_type<Constant>) unsigned char value[sizeof(constant_type<Constant>)];
    __builtin_memcpy(value, entry + 2, sizeof value);
    return *std::launder(reinterpret_cast<constant_type<Constant> *>(value));
  }
  return inside::of(Constant);
}

class constant_table {
public:
  template <auto &Constant> void set(const constant_type<Constant> &value) {
    constexpr std::size_t count = (sizeof value + 7) / 8;
    std::vector<std::uint64_t> entry(2 + count);
    entry[0] = constant_key<Constant>, entry[1] = count;
    __builtin_memcpy(&entry[2], static_cast<const void *>(&value), sizeof value);
    prepend(entry.data(), entry.size());
  }
  template <auto &Constant> constant_type<Constant> get() const { return look_up<Constant>(data()); }
  void add(const constant_table &other) {
    if (!other.empty()) prepend(other.data(), other.words_.size() - 1);
  }

  bool empty() const { return words_.empty(); }
  const std::uint64_t *data() const { return empty() ? nullptr : words_.data(); }
  std::size_t bytes() const { return words_.size() * 8; }

private:
  void prepend(const std::uint64_t *words, std::size_t count) {
    if (empty()) words_.push_back(0);
    words_.insert(words_.begin(), words, words + count);
  }

  std::vector<std::uint64_t> words_;
};

} // namespace detail

class kernel_handler {
public:
  template <auto &Constant> detail::constant_type<Constant> get_specialization_constant() const {
    return detail::look_up<Constant>(state_);
  }

private:
  friend detail::inside;
  explicit kernel_handler(const void *table) : state_(static_cast<const std::uint64_t *>(table)) {}

  const std::uint64_t *state_;
};

} // namespace sycl
