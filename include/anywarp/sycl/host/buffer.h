// Buffers.
#pragma once

namespace sycl {

template <class T> class buffer_allocator : public std::allocator<T> {
public:
  template <class U> struct rebind {
    using other = buffer_allocator<U>;
  };
  using std::allocator<T>::allocator;
};

template <class T, int Dimensions = 1,
          access_mode Mode = std::is_const_v<T> ? access_mode::read : access_mode::read_write>
class host_accessor;

namespace property::buffer {
struct use_host_ptr : detail::property_base {};

class use_mutex : detail::property_base {
public:
  use_mutex(std::mutex &mutex) : mutex_(&mutex) {}
  std::mutex *get_mutex_ptr() const { return mutex_; }

private:
  std::mutex *mutex_;
};

class context_bound : detail::property_base {
public:
  context_bound(context bound) : context_(std::move(bound)) {}
  context get_context() const { return context_; }

private:
  context context_;
};
} // namespace property::buffer

template <class T, int D, class A>
struct is_property_of<property::buffer::use_host_ptr, buffer<T, D, A>> : std::true_type {};
template <class T, int D, class A>
struct is_property_of<property::buffer::use_mutex, buffer<T, D, A>> : std::true_type {};
template <class T, int D, class A>
struct is_property_of<property::buffer::context_bound, buffer<T, D, A>> : std::true_type {};

namespace detail {

// The host's hold on a buffer's contents.
class host_hold {
public:
  host_hold(runtime::buffer *held, runtime::access how)
      : address(runtime::ask<void *>(runtime::__anywarpSyclHostAddress, held)),
        handle_(runtime::ask<runtime::host_access *>(runtime::__anywarpSyclAccessOnHost, held, how)) {}
  host_hold(const host_hold &) = delete;
  ~host_hold() { runtime::__anywarpSyclReleaseHostAccess(handle_); }

  void *const address;

private:
  runtime::host_access *handle_;
};

struct buffer_state {
  runtime::buffer *handle;
  property_list properties;
  std::shared_ptr<buffer_state> parent;
  // Keeps the program's memory, if a shared pointer gave it.
  std::shared_ptr<const void> owner;
  // Takes the final contents. The host's replica may be the destination itself.
  std::function<void(const void *)> write_back;
  bool writes_back = true;

  [[gnu::noinline]] static std::shared_ptr<buffer_state> make(std::size_t bytes, const void *memory,
                                                              const property_list &properties) {
    auto *handle = runtime::ask<runtime::buffer *>(runtime::__anywarpSyclCreateBuffer, bytes, memory);
    std::shared_ptr<buffer_state> state(new buffer_state{handle, properties, {}, {}, {}});
    if (memory != nullptr) state->write_back = [](const void *) {};
    return state;
  }

  [[gnu::noinline]] ~buffer_state() {
    try {
      if (write_back && writes_back && runtime::ask<bool>(runtime::__anywarpSyclIsBufferWritten, handle))
        write_back(host_hold(handle, {false, false, true}).address);
      if (!parent) runtime::check(runtime::__anywarpSyclWaitForBuffer(handle));
    } catch (...) {
      print_exception("a buffer's contents are lost", std::current_exception());
    }
    runtime::__anywarpSyclReleaseBuffer(handle);
  }
};

template <class Container> using contained = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;
template <class Container, class T>
using when_contiguous = only_if<std::is_same_v<const contained<Container>, const T>>;
template <class Iterator>
using when_iterator = only_if<sizeof(typename std::iterator_traits<Iterator>::iterator_category) != 0>;

template <int D> bool lies_within(const id<D> &offset, const range<D> &part, const range<D> &whole) {
  for (int index = 0; index < D; ++index) {
    if (part[index] > whole[index] || offset[index] > whole[index] - part[index]) return false;
  }
  return true;
}

template <int D> __ANYWARP_SYCL_INLINE std::size_t position(const id<D> &index, const range<D> &whole) {
  if constexpr (D == 1) return index[0];
  else if constexpr (D == 2) return index[0] * whole[1] + index[1];
  else return (index[0] * whole[1] + index[1]) * whole[2] + index[2];
}

} // namespace detail

// Only given memory that may be written becomes the host's replica. The runtime allocates all else that
// a buffer needs, so the allocator is only kept.
template <class T, int D, class Allocator>
class buffer : public detail::compared_by_state<buffer<T, D, Allocator>>,
               public detail::with_properties<buffer<T, D, Allocator>> {
  using element = std::remove_const_t<T>;
  template <class U, int N>
  using rebound =
      buffer<U, N, typename std::allocator_traits<Allocator>::template rebind_alloc<std::remove_const_t<U>>>;

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using allocator_type = Allocator;

  buffer(const range<D> &size, Allocator allocator, const property_list &properties = {})
      : buffer(static_cast<T *>(nullptr), size, allocator, properties) {}
  buffer(T *memory, const range<D> &size, Allocator allocator, const property_list &properties = {})
      : state_(detail::buffer_state::make(size.size() * sizeof(T), memory, properties)), range_(size),
        allocator_(allocator) {}
  template <class U = T, detail::only_if<!std::is_const_v<U>> = 0>
  buffer(const detail::given<U> *memory, const range<D> &size, Allocator allocator,
         const property_list &properties = {})
      : buffer(size, allocator, properties) {
    if (memory != nullptr) initialise(memory, memory + size.size());
  }
  template <class U, detail::only_if<std::is_convertible_v<std::remove_extent_t<U> *, T *>> = 0>
  buffer(const std::shared_ptr<U> &memory, const range<D> &size, Allocator allocator,
         const property_list &properties = {})
      : buffer(memory.get(), size, allocator, properties) {
    state_->owner = memory;
  }
  template <class U, class Deleter>
  buffer(std::unique_ptr<U, Deleter> &&memory, const range<D> &size, Allocator allocator,
         const property_list &properties = {})
      : buffer(std::shared_ptr<U>(std::move(memory)), size, allocator, properties) {}
  template <class Container, detail::when_contiguous<Container, T> = 0>
  buffer(Container &container, Allocator allocator, const property_list &properties = {})
      : buffer(std::data(container), range<D>(std::size(container)), allocator, properties) {}
  template <class Iterator, detail::when_iterator<Iterator> = 0>
  buffer(Iterator first, Iterator last, Allocator allocator, const property_list &properties = {})
      : buffer(std::vector<element>(first, last), allocator, properties, 0) {}

  buffer(const range<D> &size, const property_list &properties = {}) : buffer(size, Allocator(), properties) {}
  buffer(T *memory, const range<D> &size, const property_list &properties = {})
      : buffer(memory, size, Allocator(), properties) {}
  template <class U = T, detail::only_if<!std::is_const_v<U>> = 0>
  buffer(const detail::given<U> *memory, const range<D> &size, const property_list &properties = {})
      : buffer(memory, size, Allocator(), properties) {}
  template <class U, detail::only_if<std::is_convertible_v<std::remove_extent_t<U> *, T *>> = 0>
  buffer(const std::shared_ptr<U> &memory, const range<D> &size, const property_list &properties = {})
      : buffer(memory, size, Allocator(), properties) {}
  template <class U, class Deleter>
  buffer(std::unique_ptr<U, Deleter> &&memory, const range<D> &size, const property_list &properties = {})
      : buffer(std::move(memory), size, Allocator(), properties) {}
  template <class Container, detail::when_contiguous<Container, T> = 0>
  buffer(Container &container, const property_list &properties = {}) : buffer(container, Allocator(), properties) {}
  template <class Iterator, detail::when_iterator<Iterator> = 0>
  buffer(Iterator first, Iterator last, const property_list &properties = {})
      : buffer(first, last, Allocator(), properties) {}

  buffer(buffer &whole, const id<D> &offset, const range<D> &size) : range_(size), allocator_(whole.allocator_) {
    if (whole.is_sub_buffer() || !detail::lies_within(offset, size, whole.range_))
      detail::fail(errc::invalid, "a sub-buffer must lie within a buffer that is not one itself");
    for (std::size_t index = 1, rows = size[0]; index < D; rows *= size[index++]) {
      if (rows > 1 && size[index] != whole.range_[index])
        detail::fail(errc::invalid, "a sub-buffer must be contiguous");
    }
    auto *handle = detail::runtime::ask<detail::runtime::buffer *>(
        detail::runtime::__anywarpSyclCreateSubBuffer, whole.state_->handle,
        detail::position(offset, whole.range_) * sizeof(T), byte_size());
    state_.reset(new detail::buffer_state{handle, whole.state_->properties, whole.state_, {}, {}});
  }

  range<D> get_range() const { return range_; }
  std::size_t size() const noexcept { return range_.size(); }
  std::size_t byte_size() const noexcept { return size() * sizeof(T); }
  std::size_t get_count() const { return size(); }
  std::size_t get_size() const { return byte_size(); }
  Allocator get_allocator() const { return allocator_; }
  bool is_sub_buffer() const { return state_->parent != nullptr; }

  template <access_mode Mode = access_mode::read_write, target Target = target::device>
  accessor<T, D, Mode, Target> get_access(handler &group) {
    return {*this, group};
  }
  template <access_mode Mode = access_mode::read_write, target Target = target::device>
  accessor<T, D, Mode, Target> get_access(handler &group, range<D> part, id<D> offset = {}) {
    return {*this, group, part, offset};
  }
  template <access_mode Mode> accessor<T, D, Mode, target::host_buffer> get_access() { return {*this}; }
  template <access_mode Mode> accessor<T, D, Mode, target::host_buffer> get_access(range<D> part, id<D> offset = {}) {
    return {*this, part, offset};
  }
  template <class... Arguments> auto get_access(Arguments &&...arguments);
  template <class... Arguments> auto get_host_access(Arguments &&...arguments);

  template <class Destination = std::nullptr_t> void set_final_data(Destination destination = nullptr) {
    if constexpr (std::is_null_pointer_v<Destination>) state_->write_back = nullptr;
    else if constexpr (std::is_convertible_v<Destination, std::weak_ptr<const void>>) {
      state_->write_back = [weak = std::weak_ptr(destination), count = size()](const void *contents) {
        if (auto strong = weak.lock()) deliver(contents, count, strong.get());
      };
    } else {
      state_->write_back = [destination, count = size()](const void *contents) {
        deliver(contents, count, destination);
      };
    }
  }
  void set_write_back(bool wanted = true) { state_->writes_back = wanted; }

  template <class U, int N> rebound<U, N> reinterpret(range<N> size) const {
    if (size.size() * sizeof(U) != byte_size())
      detail::fail(errc::invalid, "a reinterpreted buffer must have as many bytes");
    return rebound<U, N>(state_, size, allocator_, 0);
  }
  template <class U, int N = D> rebound<U, N> reinterpret() const {
    static_assert(N == 1 || (N == D && sizeof(U) == sizeof(T)), "this reinterpretation needs a range");
    if constexpr (N == 1) return reinterpret<U, 1>(byte_size() / sizeof(U));
    else return reinterpret<U, N>(range_);
  }

private:
  friend detail::inside;
  template <class, int, class> friend class buffer;

  template <class Other>
  buffer(std::shared_ptr<detail::buffer_state> state, range<D> size, const Other &allocator, int)
      : state_(std::move(state)), range_(size), allocator_(allocator) {}
  buffer(const std::vector<element> &values, Allocator allocator, const property_list &properties, int)
      : buffer(range<D>(values.size()), allocator, properties) {
    initialise(values.begin(), values.end());
  }

  template <class Iterator> void initialise(Iterator first, Iterator last) {
    detail::host_hold hold(state_->handle, {true, true, true});
    std::uninitialized_copy(first, last, static_cast<element *>(hold.address));
  }
  template <class Iterator> static void deliver(const void *contents, std::size_t count, Iterator destination) {
    if constexpr (std::is_pointer_v<Iterator>) {
      if (destination != nullptr && destination != contents)
        __builtin_memmove(static_cast<void *>(destination), contents, count * sizeof(T));
    } else {
      std::copy_n(static_cast<const element *>(contents), count, destination);
    }
  }

  std::shared_ptr<detail::buffer_state> state_;
  range<D> range_;
  Allocator allocator_;
};

template <class I, class A, detail::when_iterator<I> = 0, detail::only_if<!std::is_convertible_v<A, property_list>> = 0>
buffer(I, I, A, const property_list & = {}) -> buffer<typename std::iterator_traits<I>::value_type, 1, A>;
template <class I, detail::when_iterator<I> = 0>
buffer(I, I, const property_list & = {}) -> buffer<typename std::iterator_traits<I>::value_type, 1>;
template <class T, int D, class A, detail::only_if<!std::is_convertible_v<A, property_list>> = 0>
buffer(const T *, const range<D> &, A, const property_list & = {}) -> buffer<T, D, A>;
template <class T, int D> buffer(const T *, const range<D> &, const property_list & = {}) -> buffer<T, D>;
template <class T, int D>
buffer(const std::shared_ptr<T> &, const range<D> &, const property_list & = {}) -> buffer<std::remove_extent_t<T>, D>;
template <class T, int D, class A, detail::only_if<!std::is_convertible_v<A, property_list>> = 0>
buffer(const std::shared_ptr<T> &, const range<D> &, A, const property_list & = {})
    -> buffer<std::remove_extent_t<T>, D, A>;
template <class C, class A, detail::only_if<!std::is_convertible_v<A, property_list>> = 0,
          class = typename A::value_type>
buffer(C &, A, const property_list & = {}) -> buffer<std::remove_const_t<detail::contained<C>>, 1, A>;
template <class C> buffer(C &, const property_list & = {}) -> buffer<std::remove_const_t<detail::contained<C>>, 1>;

} // namespace sycl

template <class T, int D, class A> struct std::hash<sycl::buffer<T, D, A>> : sycl::detail::hash_of_state {};
