// Queues.
#pragma once

namespace sycl {

class queue : public detail::runtime_class<queue>, public detail::with_properties<queue> {
  using events = detail::events;
  using properties = const property_list &;
  template <class First> using when_not_events = detail::only_if<!std::is_convertible_v<First, events>>;

public:
  queue() : queue(device()) {}
  explicit queue(properties given) : queue(device(), given) {}
  explicit queue(const async_handler &on_error, properties given = {}) : queue(device(), on_error, given) {}
  explicit queue(const device &target, properties given = {}) : queue(target, nullptr, given) {}
  explicit queue(const device &target, const async_handler &on_error, properties given = {})
      : queue(target.get_platform().khr_get_default_context(), target, on_error, given) {}
  explicit queue(const context &owner, const device &target, properties given = {})
      : queue(owner, target, nullptr, given) {}
  [[gnu::noinline]] explicit queue(const context &owner, const device &target, const async_handler &on_error,
                                   properties given = {}) {
    using namespace detail::runtime;
    detail::require_member(owner, target);
    auto errors = std::make_shared<detail::async_errors>(on_error ? on_error : detail::inside::of(owner)->handler);
    auto *handle = ask<detail::runtime::queue *>(__anywarpSyclCreateQueue, detail::inside::of(target),
                                                 given.has_property<property::queue::in_order>(),
                                                 given.has_property<property::queue::enable_profiling>());
    state_.reset(new detail::queue_state{handle, target, owner, given, std::move(errors)});
  }
  template <class Selector, detail::when_selector<Selector> = 0>
  explicit queue(const Selector &selector, properties given = {}) : queue(device(selector), given) {}
  template <class Selector, detail::when_selector<Selector> = 0>
  explicit queue(const Selector &selector, const async_handler &on_error, properties given = {})
      : queue(device(selector), on_error, given) {}
  template <class Selector, detail::when_selector<Selector> = 0>
  explicit queue(const context &owner, const Selector &selector, properties given = {})
      : queue(owner, device(selector), given) {}
  template <class Selector, detail::when_selector<Selector> = 0>
  explicit queue(const context &owner, const Selector &selector, const async_handler &on_error, properties given = {})
      : queue(owner, device(selector), on_error, given) {}

  context get_context() const { return state_->owner; }
  device get_device() const { return state_->target; }
  bool is_in_order() const { return has_property<property::queue::in_order>(); }
  bool khr_empty() const {
    return detail::runtime::ask<bool>(detail::runtime::__anywarpSyclIsQueueEmpty, state_->handle);
  }
  bool ext_oneapi_empty() const { return khr_empty(); }

  void wait() const { detail::runtime::check(detail::runtime::__anywarpSyclWaitForQueue(state_->handle)); }
  void throw_asynchronous() const { state_->errors->report(); }
  void wait_and_throw() const { wait(), throw_asynchronous(); }

  template <class Record> event submit(Record &&record) {
    handler group(*state_);
    record(group);
    return group.submit();
  }
  // The standard lets a failure be reported rather than tried again on the second queue.
  template <class Record> event submit(Record &&record, const queue &) { return submit(record); }

  template <class Name = detail::unnamed, class Functor> event single_task(const Functor &functor) {
    return single_task<Name>(events(), functor);
  }
  template <class Name = detail::unnamed, class Functor> event single_task(events after, const Functor &functor) {
    return submit_after(after, [&](handler &group) { group.single_task<Name>(functor); });
  }

#define __ANYWARP_PARALLEL_FOR(Range, ...)                                                                    \
  template <class Name = detail::unnamed, __VA_ARGS__ class... Rest>                                          \
  event parallel_for(Range all, events after, Rest &&...rest) {                                               \
    return submit_after(after, [&](handler &group) { group.parallel_for<Name>(all, rest...); });              \
  }                                                                                                           \
  template <class Name = detail::unnamed, __VA_ARGS__ class First, class... Rest, when_not_events<First> = 0> \
  event parallel_for(Range all, First &&first, Rest &&...rest) {                                              \
    return submit([&](handler &group) { group.parallel_for<Name>(all, first, rest...); });                    \
  }
  __ANYWARP_PARALLEL_FOR(range<1>, )
  __ANYWARP_PARALLEL_FOR(range<2>, )
  __ANYWARP_PARALLEL_FOR(range<3>, )
  __ANYWARP_PARALLEL_FOR(nd_range<D>, int D, )
#undef __ANYWARP_PARALLEL_FOR

  [[gnu::noinline]] event memcpy(void *to, const void *from, std::size_t bytes, events after = {}) {
    return submit_after(after, [&](handler &group) { group.memcpy(to, from, bytes); });
  }
  template <class T> event copy(const T *from, T *to, std::size_t count, events after = {}) {
    return memcpy(to, from, count * sizeof(T), after);
  }
  event memset(void *to, int value, std::size_t bytes, events after = {}) {
    return fill(to, static_cast<unsigned char>(value), bytes, after);
  }
  template <class T> [[gnu::noinline]] event fill(void *to, const T &pattern, std::size_t count, events after = {}) {
    return submit_after(after, [&](handler &group) { group.fill(to, pattern, count); });
  }
  event prefetch(const void *start, std::size_t bytes, events after = {}) {
    return submit_after(after, [&](handler &group) { group.prefetch(start, bytes); });
  }
  event mem_advise(const void *start, std::size_t bytes, int advice, events after = {}) {
    return submit_after(after, [&](handler &group) { group.mem_advise(start, bytes, advice); });
  }
  event ext_oneapi_memcpy2d(void *to, std::size_t to_pitch, const void *from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, events after = {}) {
    return submit_after(
        after, [&](handler &group) { group.ext_oneapi_memcpy2d(to, to_pitch, from, from_pitch, width, height); });
  }
  event ext_oneapi_submit_barrier(events after = {}) {
    return submit_after(after, [&](handler &group) { group.ext_oneapi_barrier(); });
  }

  template <class T, class P>
  event memcpy(detail::device_global<T, P> &to, const void *from, std::size_t bytes = sizeof(T), std::size_t offset = 0,
               events after = {}) {
    return submit_after(after, [&](handler &group) { group.memcpy(to, from, bytes, offset); });
  }
  template <class T, class P>
  event memcpy(void *to, const detail::device_global<T, P> &from, std::size_t bytes = sizeof(T), std::size_t offset = 0,
               events after = {}) {
    return submit_after(after, [&](handler &group) { group.memcpy(to, from, bytes, offset); });
  }
  template <class T, class P, class Element = std::remove_all_extents_t<T>>
  event copy(const detail::given<Element> *from, detail::device_global<T, P> &to,
             std::size_t count = sizeof(T) / sizeof(Element), std::size_t first = 0, events after = {}) {
    return memcpy(to, from, count * sizeof(Element), first * sizeof(Element), after);
  }
  template <class T, class P, class Element = std::remove_all_extents_t<T>>
  event copy(const detail::device_global<T, P> &from, detail::given<Element> *to,
             std::size_t count = sizeof(T) / sizeof(Element), std::size_t first = 0, events after = {}) {
    return memcpy(to, from, count * sizeof(Element), first * sizeof(Element), after);
  }

  // These take placeholder accessors.
  template <class From, class To>
  auto copy(const From &from, const To &to) -> decltype(std::declval<handler &>().copy(from, to), event()) {
    return submit([&](handler &group) { group.copy(from, to); });
  }
  template <class Accessor, class T> event fill(const Accessor &to, const T &pattern) {
    return submit([&](handler &group) { group.fill(to, pattern); });
  }
  template <class Accessor> event update_host(const Accessor &updated) {
    return submit([&](handler &group) { group.update_host(updated); });
  }

private:
  friend detail::inside;

  template <class Record> event submit_after(events after, Record record) {
    return submit([&](handler &group) { group.depends_on(after), record(group); });
  }

  std::shared_ptr<const detail::queue_state> state_;
};

#define SYCL_KHR_QUEUE_EMPTY_QUERY 1
#define SYCL_EXT_ONEAPI_QUEUE_EMPTY 1
#define SYCL_EXT_ONEAPI_ENQUEUE_BARRIER 1

namespace info::queue {
__ANYWARP_SYCL_INFO(queue, context, sycl::context, self.get_context())
__ANYWARP_SYCL_INFO(queue, device, sycl::device, self.get_device())
} // namespace info::queue

} // namespace sycl

template <> struct std::hash<sycl::queue> : sycl::detail::hash_of_state {};
