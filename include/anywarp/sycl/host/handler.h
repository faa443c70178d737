// The handler, which records one command group.
#pragma once

namespace sycl {

class interop_handle : public detail::on_our_backend {
  friend detail::inside;
  interop_handle() = default;
};

namespace detail {
struct queue_state {
  runtime::queue *handle;
  device target;
  context owner;
  property_list properties;
  std::shared_ptr<async_errors> errors;

  [[gnu::noinline]] ~queue_state() {
    runtime::__anywarpSyclReleaseQueue(handle);
    try {
      errors->report();
    } catch (...) {
      print_exception("the async_handler of a queue that is being destroyed threw", std::current_exception());
    }
  }
};
} // namespace detail

class handler {
  using block = detail::runtime::block;

public:
  handler(const handler &) = delete;
  handler &operator=(const handler &) = delete;

#define __ANYWARP_ACCESSOR class T, int D, access_mode M, target Target, access::placeholder P
  template <__ANYWARP_ACCESSOR> void require(const accessor<T, D, M, Target, P> &required) {
    if (required.is_placeholder()) bind(required);
  }

  [[gnu::noinline]] void depends_on(detail::events dependencies) {
    for (const event &dependency : dependencies) {
      const auto &state = detail::inside::of(dependency);
      if (state->handle != nullptr) check(detail::runtime::__anywarpSyclDependOn(group_, state->handle));
      event_->dependencies.push_back(state);
    }
  }

  template <class Name = detail::unnamed, class Functor> void single_task(const Functor &functor) {
    start<>(functor, [this](const auto &given) { launch_task<Name>(given); });
  }

  // After the range come any reductions and the functor, or an offset and the functor.
  template <class Name = detail::unnamed, class... Rest> void parallel_for(range<1> all, Rest &&...rest) {
    spread<Name>(all, rest...);
  }
  template <class Name = detail::unnamed, class... Rest> void parallel_for(range<2> all, Rest &&...rest) {
    spread<Name>(all, rest...);
  }
  template <class Name = detail::unnamed, class... Rest> void parallel_for(range<3> all, Rest &&...rest) {
    spread<Name>(all, rest...);
  }
  template <class Name = detail::unnamed, int D, class... Rest> void parallel_for(nd_range<D> all, Rest &&...rest) {
    spread<Name>(all, rest...);
  }

  template <class Name = detail::unnamed, int D, class Functor>
  void parallel_for_work_group(range<D> groups, range<D> local, const Functor &functor) {
    start<group<D>>(functor, [=, self = this](const auto &given) { self->launch_groups<Name>(groups, local, given); });
  }
  template <class Name = detail::unnamed, int D, class Functor>
  void parallel_for_work_group(range<D> groups, const Functor &functor) {
    parallel_for_work_group<Name>(groups, range<D>(), functor);
  }

  template <class Task> void host_task(Task &&task) {
    begin_action();
    auto run = [task = std::forward<Task>(task), errors = queue_.errors](const void *) mutable {
      try {
        if constexpr (std::is_invocable_v<decltype(task) &>) task();
        else task(detail::inside::make<interop_handle>());
      } catch (...) {
        errors->add(std::current_exception());
      }
    };
    check(detail::runtime::__anywarpSyclHostTask(group_, detail::runtime::hand_over(std::move(run)), sizeof run));
  }

  void memcpy(void *to, const void *from, std::size_t bytes) { copy_block({to, bytes}, {from, bytes}); }
  template <class T> void copy(const T *from, T *to, std::size_t count) { memcpy(to, from, count * sizeof(T)); }
  void memset(void *to, int value, std::size_t bytes) { fill(to, static_cast<unsigned char>(value), bytes); }
  template <class T> void fill(void *to, const T &pattern, std::size_t count) {
    fill_block({to, count * sizeof(T)}, &pattern, sizeof(T));
  }
  void prefetch(const void *start, std::size_t bytes) {
    begin_action();
    check(detail::runtime::__anywarpSyclPrefetch(group_, start, bytes));
  }
  void mem_advise(const void *, std::size_t, int) { begin_action(); }
  void ext_oneapi_memcpy2d(void *to, std::size_t to_pitch, const void *from, std::size_t from_pitch, std::size_t width,
                           std::size_t height) {
    if (width > to_pitch || width > from_pitch) detail::fail(errc::invalid, "a row is wider than its pitch");
    copy_block({to, width, height, 1, to_pitch}, {from, width, height, 1, from_pitch});
  }

  template <__ANYWARP_ACCESSOR, class U> void copy(const accessor<T, D, M, Target, P> &from, U *to) {
    copy_block({to, from.byte_size()}, bind(from));
  }
  template <__ANYWARP_ACCESSOR, class U> void copy(const U *from, const accessor<T, D, M, Target, P> &to) {
    copy_block(bind(to), {from, to.byte_size()});
  }
  template <__ANYWARP_ACCESSOR, class U> void copy(const accessor<T, D, M, Target, P> &from, std::shared_ptr<U> to) {
    copy(from, to.get());
    keep(to);
  }
  template <__ANYWARP_ACCESSOR, class U> void copy(std::shared_ptr<U> from, const accessor<T, D, M, Target, P> &to) {
    copy(from.get(), to);
    keep(from);
  }
  template <__ANYWARP_ACCESSOR, class U, int E, access_mode N, target Other, access::placeholder Q>
  void copy(const accessor<T, D, M, Target, P> &from, const accessor<U, E, N, Other, Q> &to) {
    block source = bind(from);
    copy_block(bind(to), source);
  }
  template <__ANYWARP_ACCESSOR> void fill(const accessor<T, D, M, Target, P> &to, const detail::given<T> &pattern) {
    fill_block(bind(to), &pattern, sizeof(T));
  }
  template <__ANYWARP_ACCESSOR> void update_host(const accessor<T, D, M, Target, P> &updated) {
    begin_action();
    detail::runtime::ask<void *>(detail::runtime::__anywarpSyclRequire, group_, detail::inside::of(updated).handle,
                                 detail::runtime::access{false, false, true});
  }

  template <class T, class P>
  void memcpy(detail::device_global<T, P> &to, const void *from, std::size_t bytes = sizeof(T),
              std::size_t offset = 0) {
    memcpy(detail::locate(to, queue_.target, bytes, offset), from, bytes);
  }
  template <class T, class P>
  void memcpy(void *to, const detail::device_global<T, P> &from, std::size_t bytes = sizeof(T),
              std::size_t offset = 0) {
    memcpy(to, detail::locate(from, queue_.target, bytes, offset), bytes);
  }

  void ext_oneapi_barrier() {
    begin_action();
    check(detail::runtime::__anywarpSyclMakeBarrier(group_));
  }
  void ext_oneapi_barrier(const std::vector<event> &dependencies) {
    depends_on(dependencies);
    ext_oneapi_barrier();
  }

  void use_kernel_bundle(const kernel_bundle<bundle_state::executable> &bundle) {
    if (bundle.get_context() != queue_.owner || !constants_.empty())
      detail::fail(errc::invalid, "a kernel bundle must have the queue's context, and brings its own constants");
    constants_ = detail::inside::of(bundle)->constants;
    uses_bundle_ = true;
  }
  template <auto &Constant> void set_specialization_constant(detail::constant_type<Constant> value) {
    own_constants().template set<Constant>(value);
  }
  template <auto &Constant> detail::constant_type<Constant> get_specialization_constant() {
    return own_constants().template get<Constant>();
  }

private:
  friend detail::commands;
  friend detail::runtime::group *detail::group_of(handler &);
  friend queue;

  [[gnu::noinline]] explicit handler(const detail::queue_state &on)
      : queue_(on), event_(std::make_shared<detail::event_state>()),
        group_(detail::runtime::ask<detail::runtime::group *>(detail::runtime::__anywarpSyclBeginGroup, on.handle)) {}
  [[gnu::noinline]] ~handler() {
    if (group_ != nullptr) detail::runtime::__anywarpSyclAbandonGroup(group_);
  }

  [[gnu::noinline]] event submit() {
    if (last_step_) last_step_();
    event_->handle = detail::runtime::ask<detail::runtime::event *>(detail::runtime::__anywarpSyclSubmitGroup,
                                                                    std::exchange(group_, nullptr));
    event_->errors = queue_.errors;
    return detail::inside::make<event>(std::move(event_));
  }

  static void check(unsigned code) { detail::runtime::check(code); }

  void begin_action() {
    if (std::exchange(has_action_, true))
      detail::fail(errc::invalid, "a command group can hold only one kernel, copy or host task");
  }

  detail::constant_table &own_constants() {
    if (uses_bundle_) detail::fail(errc::invalid, "the specialization constants are those of the kernel bundle");
    return constants_;
  }

  // Calls `launch` with a functor that takes `Index` alone.
  template <class... Index, class Functor, class Launch> void start(const Functor &functor, Launch launch) {
    static_assert(!std::is_same_v<Functor, kernel>, "a kernel object cannot be launched; pass its functor");
    begin_action();
    if constexpr (std::is_invocable_v<const Functor &, Index &..., kernel_handler>) {
      // Constants may still be set after this call.
      last_step_ = [this, functor, launch] {
        const void *table = constants_.empty() ? nullptr : scratch(constants_.data(), constants_.bytes());
        launch(detail::with_constants<Functor>{detail::inside::make<kernel_handler>(table), functor});
      };
    } else {
      launch(functor);
    }
  }

  template <class Name, int D, class Functor> void spread(range<D> all, const Functor &functor) {
    start<item<D>>(functor, [=, self = this](const auto &given) { self->launch<Name>(all, given); });
  }
  template <class Name, int D, class Functor> void spread(nd_range<D> all, const Functor &functor) {
    start<nd_item<D>>(functor, [=, self = this](const auto &given) { self->launch<Name>(all, given); });
  }
  template <class Name, class Range, class First, class Second, class... Rest>
  void spread(Range all, First &first, Second &second, Rest &...rest) {
    if constexpr (std::is_same_v<const First, const id<Range::dimensions>>) {
      start<item<Range::dimensions>>(second, [=, self = this](const auto &given) {
        self->launch<Name>(all, detail::with_offset<Range::dimensions, std::decay_t<decltype(given)>>{first, given});
      });
    } else {
      begin_action();
      detail::reduction_launcher<Name>::launch(*this, all, first, second, rest...);
    }
  }

  template <class Name, class Body> void launch_body(const detail::runtime::space &space, const Body &body) {
    check(detail::runtime::__anywarpSyclLaunch(group_, detail::stub<Name, Body>(), space, &body, sizeof body));
  }
  template <class Name, int D, class Functor> void launch(range<D> all, const Functor &functor) {
    detail::range_body<D, Functor> body{{}, {}, functor};
    for (int index = 0; index < D; ++index) body.size[index] = all[index];
    launch_body<Name>(detail::space_of(detail::runtime::form::range, all, all), body);
  }
  template <class Name, int D, class Functor> void launch(nd_range<D> all, const Functor &functor) {
    if (all.get_offset() != id<D>())
      detail::fail(errc::feature_not_supported, "an nd_range cannot have an offset; add it in the kernel");
    launch_body<Name>(detail::space_of(detail::runtime::form::nd_range, all.get_global_range(), all.get_local_range()),
                      detail::nd_range_body<D, Functor>{functor});
  }
  template <class Name, class Functor> void launch_task(const Functor &functor) {
    launch_body<Name>(detail::space_of<1>(detail::runtime::form::hierarchical, 1, 0),
                      detail::task_body<Functor>{functor});
  }
  // `local` is zeros if the program left the size of a work-group to us.
  template <class Name, int D, class Functor>
  void launch_groups(range<D> groups, range<D> local, const Functor &functor) {
    launch_body<Name>(detail::space_of(detail::runtime::form::hierarchical, groups, local),
                      detail::hierarchical_body<D, Functor>{groups, functor});
  }

  // Makes the group wait for the accessor's buffer, and returns what the accessor covers on this device.
  template <__ANYWARP_ACCESSOR> block bind(const accessor<T, D, M, Target, P> &bound) {
    using namespace detail::runtime;
    const auto &view = detail::inside::of(bound);
    if (view.handle == nullptr) detail::fail(errc::invalid, "the accessor has no buffer");
    void *address = view.within(ask<void *>(__anywarpSyclRequire, group_, view.handle, view.how));
    if (view.is_placeholder) check(__anywarpSyclResolvePlaceholder(group_, view.identity, address));
    return view.block_at(address);
  }
#undef __ANYWARP_ACCESSOR

  void copy_block(const block &to, const block &from) {
    begin_action();
    check(detail::runtime::__anywarpSyclCopy(group_, to, from));
  }
  void fill_block(const block &to, const void *pattern, std::size_t bytes) {
    begin_action();
    check(detail::runtime::__anywarpSyclFill(group_, to, pattern, bytes));
  }
  void *scratch(const void *contents, std::size_t bytes) {
    return detail::runtime::ask<void *>(detail::runtime::__anywarpSyclScratch, group_, contents, bytes);
  }
  template <class Reader> void read_back(const void *from, std::size_t bytes, Reader reader) {
    check(detail::runtime::__anywarpSyclReadBack(group_, from, bytes, detail::runtime::hand_over(std::move(reader))));
  }
  // A read of one byte waits for the group's copy, which needs the memory until then.
  void keep(std::shared_ptr<const void> memory) {
    read_back(scratch(nullptr, 1), 1, [memory](const void *) {});
  }

  const detail::queue_state &queue_;
  std::shared_ptr<detail::event_state> event_;
  detail::runtime::group *group_;
  detail::constant_table constants_;
  std::function<void()> last_step_;
  bool has_action_ = false, uses_bundle_ = false;
};

namespace detail {

inline runtime::group *group_of(handler &recording) { return recording.group_; }

// What reductions and streams are built from.
struct commands {
  template <class Name, class Range, class Functor>
  static void launch(handler &group, Range all, const Functor &functor) {
    group.launch<Name>(all, functor);
  }
  // Zeroed device memory, which lasts as long as the command.
  static void *scratch(handler &group, std::size_t bytes) { return group.scratch(nullptr, bytes); }
  // Hands `reader` a copy of device memory, after the group's kernels.
  static void read_back(handler &group, const void *from, std::size_t bytes, std::function<void(const void *)> reader) {
    group.read_back(from, bytes, std::move(reader));
  }
  static device device_of(handler &group) { return group.queue_.target; }
};

} // namespace detail
} // namespace sycl
