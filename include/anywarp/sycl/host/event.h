// Events.
#pragma once

namespace sycl {

namespace detail {
struct event_state {
  // Null for an event that stands for no command.
  runtime::event *handle = nullptr;
  std::shared_ptr<async_errors> errors;
  // Were these owned, the latest event of a chain would keep all the others.
  std::vector<std::weak_ptr<const event_state>> dependencies;

  ~event_state() {
    if (handle != nullptr) runtime::__anywarpSyclReleaseEvent(handle);
  }
};
} // namespace detail

class event : public detail::runtime_class<event> {
public:
  event() : state_(std::make_shared<detail::event_state>()) {}

  void wait() const {
    if (state_->handle != nullptr) detail::runtime::check(detail::runtime::__anywarpSyclWaitForEvent(state_->handle));
  }
  void wait_and_throw() const {
    wait();
    if (state_->errors) state_->errors->report();
  }
  static void wait(const std::vector<event> &events) {
    for (const event &each : events) each.wait();
  }
  static void wait_and_throw(const std::vector<event> &events) {
    wait(events);
    for (const event &each : events) each.wait_and_throw();
  }

  std::vector<event> get_wait_list() const {
    std::vector<event> events;
    for (const auto &dependency : state_->dependencies) {
      if (auto state = dependency.lock()) events.push_back(event(state));
    }
    return events;
  }

  template <class Descriptor> std::uint64_t get_profiling_info() const {
    if (state_->handle == nullptr) detail::fail(errc::invalid, "the event stands for no command");
    return detail::runtime::ask<std::uint64_t>(detail::runtime::__anywarpSyclEventTime, state_->handle,
                                               Descriptor::moment);
  }

private:
  friend detail::inside;
  explicit event(std::shared_ptr<const detail::event_state> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::event_state> state_;
};

namespace detail {
inline bool is_complete(const event &asked) {
  runtime::event *handle = inside::of(asked)->handle;
  return handle == nullptr || runtime::ask<bool>(runtime::__anywarpSyclIsEventComplete, handle);
}

template <std::size_t Moment> struct profiling_descriptor {
  using return_type = std::uint64_t;
  static constexpr std::size_t moment = Moment;
};

// A parameter that takes no event, one, or several. It owns none of them.
class events {
public:
  events() = default;
  events(const event &one) : begin_(&one), end_(&one + 1) {}
  events(const std::vector<event> &several) : begin_(several.data()), end_(begin_ + several.size()) {}
  events(std::initializer_list<event> several) : begin_(several.begin()), end_(several.end()) {}
  const event *begin() const { return begin_; }
  const event *end() const { return end_; }

private:
  const event *begin_ = nullptr, *end_ = nullptr;
};
} // namespace detail

namespace info {
enum class event_command_status : int { submitted, running, complete };

namespace event {
__ANYWARP_SYCL_INFO(event, command_execution_status, event_command_status,
                    sycl::detail::is_complete(self) ? event_command_status::complete : event_command_status::submitted)
}

namespace event_profiling {
struct command_submit : sycl::detail::profiling_descriptor<0> {};
struct command_start : sycl::detail::profiling_descriptor<1> {};
struct command_end : sycl::detail::profiling_descriptor<2> {};
} // namespace event_profiling
} // namespace info

} // namespace sycl

template <> struct std::hash<sycl::event> : sycl::detail::hash_of_state {};
