// Error codes, exceptions, and the errors that host tasks leave for later.
#pragma once

namespace sycl {

// The runtime knows these by their values.
enum class errc : int {
  success,
  runtime,
  kernel,
  accessor,
  nd_range,
  event,
  kernel_argument,
  build,
  invalid,
  memory_allocation,
  platform,
  profiling,
  feature_not_supported,
  kernel_not_supported,
  backend_mismatch,
};

} // namespace sycl

template <> struct std::is_error_code_enum<sycl::errc> : std::true_type {};

namespace sycl {

namespace detail {
struct context_state;

struct error_category : std::error_category {
  const char *name() const noexcept override { return "sycl"; }
  std::string message(int code) const override { return "SYCL error " + std::to_string(code); }
};
} // namespace detail

// Categories are compared by address, so a shared library must not have one of its own.
[[gnu::visibility("default")]] inline const std::error_category &sycl_category() noexcept {
  static const detail::error_category category;
  return category;
}

inline std::error_code make_error_code(errc code) noexcept { return {static_cast<int>(code), sycl_category()}; }

class [[gnu::visibility("default")]] exception : public virtual std::exception {
public:
  exception(std::error_code code, const std::string &what) : code_(code), what_(what) {}
  exception(std::error_code code, const char *what) : code_(code), what_(what) {}
  exception(std::error_code code) : exception(code, code.message()) {}
  exception(int value, const std::error_category &category, const std::string &what)
      : exception({value, category}, what) {}
  exception(int value, const std::error_category &category, const char *what) : exception({value, category}, what) {}
  exception(int value, const std::error_category &category) : exception(std::error_code(value, category)) {}
  template <class Context, class... Rest, detail::only_if<std::is_same_v<Context, context>> = 0>
  exception(Context origin, const Rest &...rest) : exception(rest...) {
    context_ = detail::inside::of(origin);
  }

  const std::error_code &code() const noexcept { return code_; }
  const std::error_category &category() const noexcept { return code_.category(); }
  const char *what() const noexcept override { return what_.what(); }
  bool has_context() const noexcept { return context_ != nullptr; }
  context get_context() const;

private:
  std::error_code code_;
  // Unlike a string, this is copied without throwing.
  std::runtime_error what_;
  std::shared_ptr<const detail::context_state> context_;
};

class exception_list {
public:
  using value_type = std::exception_ptr;
  using reference = value_type &;
  using const_reference = const value_type &;
  using size_type = std::size_t;
  using iterator = std::vector<value_type>::const_iterator;
  using const_iterator = iterator;

  size_type size() const { return state_.size(); }
  iterator begin() const { return state_.begin(); }
  iterator end() const { return state_.end(); }

private:
  friend detail::inside;
  std::vector<value_type> state_;
};

using async_handler = std::function<void(exception_list)>;

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(errc code, const char *what) { throw exception(code, what); }

[[gnu::cold, gnu::noinline]] inline void runtime::fail(unsigned code) {
  detail::fail(static_cast<errc>(code), __anywarpSyclMessage());
}

// For a place that can pass no exception on.
[[gnu::cold]] inline void print_exception(const char *where, const std::exception_ptr &error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception &known) {
    std::fprintf(stderr, "anywarp: %s: %s\n", where, known.what());
  } catch (...) {
    std::fprintf(stderr, "anywarp: %s: an exception of unknown type\n", where);
  }
}

class async_errors {
public:
  explicit async_errors(async_handler handler) : handler_(std::move(handler)) {}

  void add(std::exception_ptr error) {
    std::lock_guard<std::mutex> lock(mutex_);
    inside::of(pending_).push_back(std::move(error));
  }

  [[gnu::noinline]] void report() {
    exception_list errors;
    {
      std::lock_guard<std::mutex> lock(mutex_);
      inside::of(errors).swap(inside::of(pending_));
    }
    if (errors.size() == 0) return;
    if (handler_) return handler_(std::move(errors));
    for (const std::exception_ptr &error : errors) print_exception("a queue has no async_handler for", error);
    std::terminate();
  }

private:
  async_handler handler_;
  std::mutex mutex_;
  exception_list pending_;
};

} // namespace detail
} // namespace sycl
