// Reductions. The kernel leaves a partial result for each work-group, and small kernels fold those.
// Nothing is atomic, so a reduction gives the same bits each time that it runs on a device.
#pragma once

namespace sycl {

namespace property::reduction {
struct initialize_to_identity : detail::property_base {};
} // namespace property::reduction

namespace detail {

// Every device has work-groups of this size.
inline constexpr unsigned reduction_threads = 256;

constexpr std::size_t groups_for(std::size_t count, std::size_t each) { return count ? (count - 1) / each + 1 : 1; }

// A reduction of `Extent` variables, or of one plain variable if that is 0.
template <class T, class Operation, std::size_t Extent, class Sum> struct reduction_variable {
  static constexpr std::size_t size = Extent ? Extent : 1;

  T *result;
  Sum neutral;
  Operation operation;
  bool overwrites;
  // `count` partial results for each variable, one variable after another.
  Sum *partials = nullptr;
  std::size_t count = 0;

  // One work-item's share.
  struct share {
    const reduction_variable &variable;
    Sum sums[size];

    __ANYWARP_SYCL_INLINE share(const reduction_variable &variable)
        : share(variable, std::make_index_sequence<size>()) {}
    template <std::size_t... I>
    __ANYWARP_SYCL_INLINE share(const reduction_variable &variable, std::index_sequence<I...>)
        : variable(variable), sums{(void(I), variable.neutral)...} {}

    // Not a member, since an object that points into itself would stay in memory.
    __ANYWARP_SYCL_INLINE reducer<T, Operation, Extent != 0, Sum> view() {
      return {sums, variable.neutral, variable.operation};
    }

    template <int Dims> __ANYWARP_SYCL_INLINE void hand_in(group<Dims> g) {
      for (std::size_t i = 0; i < size; ++i) {
        Sum total = sycl::reduce_over_group(g, sums[i], variable.operation);
        if (g.leader()) variable.partials[i * variable.count + g.get_group_linear_id()] = total;
      }
    }
  };

  void make_room(handler &h, std::size_t groups) {
    count = groups;
    partials = static_cast<Sum *>(commands::scratch(h, size * groups * sizeof(Sum)));
  }

  __ANYWARP_SYCL_INLINE void deliver(std::size_t index, Sum total) const {
    if (!overwrites) total = detail::combine(operation, Sum(result[index]), total);
    if constexpr (std::is_same_v<Sum, T>) result[index] = total;
    else if (total.is_present) result[index] = *total;
  }

  // Folds the partial results into fewer, until one is left.
  void finish(handler &h) const {
    constexpr std::size_t each = 32 * reduction_threads;
    reduction_variable next = *this;
    next.count = groups_for(count, each);
    if (next.count > 1) next.make_room(h, next.count);
    nd_range<1> launch(size * next.count * reduction_threads, reduction_threads);
    commands::launch<unnamed>(h, launch, [next, inputs = partials, count = count](nd_item<1> item) {
      unsigned output = item.get_group(0), index = output / unsigned(next.count);
      std::size_t start = output % unsigned(next.count) * each, end = sycl::min(start + each, count);
      Sum total = next.neutral;
      for (std::size_t i = start + item.get_local_id(0); i < end; i += reduction_threads)
        total = detail::combine(next.operation, total, inputs[index * count + i]);
      total = sycl::reduce_over_group(item.get_group(), total, next.operation);
      if (item.get_local_id(0) == 0) next.count > 1 ? void(next.partials[output] = total) : next.deliver(index, total);
    });
    if (next.count > 1) next.finish(h);
  }
};

template <std::size_t Extent, class T, class Operation, class Sum>
reduction_variable<T, Operation, Extent, Sum> make_reduction(T *result, Sum neutral, Operation operation,
                                                             const property_list &properties) {
  return {result, neutral, operation, properties.has_property<property::reduction::initialize_to_identity>()};
}

template <class Operation, class T> auto neutral_of() {
  if constexpr (has_known_identity_v<Operation, T>) return known_identity_v<Operation, T>;
  else return maybe<T>();
}

template <class T, int Dims, class Allocator> T *reduction_target(buffer<T, Dims, Allocator> variable, handler &h) {
  if (variable.size() != 1) throw exception(errc::invalid, "the buffer of a reduction must hold one element");
  return accessor<T, Dims>(variable, h).data_pointer();
}

template <class Operation> using if_operation = only_if<!std::is_convertible_v<Operation, property_list>>;

// Runs a kernel with its reducers, in an nd_range.
template <int Dims, class Kernel, class... Variables> struct reducing {
  using anywarp_wraps = Kernel;
  Kernel kernel;
  std::tuple<Variables...> variables;

  __ANYWARP_SYCL_INLINE void operator()(nd_item<Dims> item) const {
    auto run = [&](typename Variables::share &&...shares) {
      [&](auto &&...reducers) { kernel(item, reducers...); }(shares.view()...);
      (shares.hand_in(item.get_group()), ...);
    };
    std::apply(run, variables);
  }
};

// Gives each work-group a stretch of a range, which it goes through in rounds.
template <int Dims, class Kernel> struct in_stretches {
  using anywarp_wraps = Kernel;
  Kernel kernel;
  range<Dims> extent;
  id_word count, rounds;

  template <class... Reducers> __ANYWARP_SYCL_INLINE void operator()(nd_item<1> item, Reducers &...reducers) const {
    id_word i = id_word(item.get_group(0)) * rounds * reduction_threads + id_word(item.get_local_id(0));
    for (id_word round = 0; round < rounds; ++round, i += reduction_threads)
      if (i < count) kernel(as_lvalue(items::make_item<Dims>(delinearise(i, extent), extent, {})), reducers...);
  }
};

template <class Name> struct reduction_launcher {
  template <class Range, class... Rest> static void launch(handler &h, Range extent, Rest &&...rest) {
    split(h, extent, std::forward_as_tuple(rest...), std::make_index_sequence<sizeof...(Rest) - 1>());
  }

private:
  template <class Range, class Rest, std::size_t... I>
  static void split(handler &h, Range extent, Rest rest, std::index_sequence<I...>) {
    run(h, extent, std::get<sizeof...(I)>(rest), std::get<I>(rest)...);
  }

  template <int Dims, class Kernel, class... Variables>
  static void run(handler &h, nd_range<Dims> extent, const Kernel &kernel, Variables... variables) {
    // The launch refuses an empty work-group, with the right error.
    std::size_t local = extent.get_local_range().size();
    (variables.make_room(h, local ? extent.get_global_range().size() / local : 0), ...);
    commands::launch<Name>(h, extent, reducing<Dims, Kernel, Variables...>{kernel, {variables...}});
    (variables.finish(h), ...);
  }

  // As many work-groups as the device runs at once each take a stretch of the range.
  template <int Dims, class Kernel, class... Variables>
  static void run(handler &h, range<Dims> extent, const Kernel &kernel, Variables... variables) {
    if (extent.size() > most_items)
      throw exception(errc::nd_range, "the range does not fit in an int; build with -fno-sycl-id-queries-fit-in-int");
    std::size_t most = 8 * commands::device_of(h).template get_info<info::device::max_compute_units>();
    id_word count = extent.size(), rounds = groups_for(count, most * reduction_threads);
    nd_range<1> launch(groups_for(count, rounds * reduction_threads) * reduction_threads, reduction_threads);
    run(h, launch, in_stretches<Dims, Kernel>{kernel, extent, count, rounds}, variables...);
  }
};

} // namespace detail

template <class T, class Operation>
auto reduction(T *variable, Operation operation, const property_list &properties = {}) {
  return detail::make_reduction<0>(variable, detail::neutral_of<Operation, T>(), operation, properties);
}
template <class T, class Operation, detail::if_operation<Operation> = 0>
auto reduction(T *variable, const std::common_type_t<T> &identity, Operation operation,
               const property_list &properties = {}) {
  return detail::make_reduction<0>(variable, identity, operation, properties);
}

template <class T, std::size_t Extent, class Operation, detail::only_if<Extent != dynamic_extent> = 0>
auto reduction(span<T, Extent> variables, Operation operation, const property_list &properties = {}) {
  return detail::make_reduction<Extent>(variables.data(), detail::neutral_of<Operation, T>(), operation, properties);
}
template <class T, std::size_t Extent, class Operation, detail::if_operation<Operation> = 0,
          detail::only_if<Extent != dynamic_extent> = 0>
auto reduction(span<T, Extent> variables, const std::common_type_t<T> &identity, Operation operation,
               const property_list &properties = {}) {
  return detail::make_reduction<Extent>(variables.data(), identity, operation, properties);
}

template <class T, int Dims, class Allocator, class Operation>
auto reduction(buffer<T, Dims, Allocator> variable, handler &h, Operation operation,
               const property_list &properties = {}) {
  return sycl::reduction(detail::reduction_target(variable, h), operation, properties);
}
template <class T, int Dims, class Allocator, class Operation, detail::if_operation<Operation> = 0>
auto reduction(buffer<T, Dims, Allocator> variable, handler &h, const std::common_type_t<T> &identity,
               Operation operation, const property_list &properties = {}) {
  return sycl::reduction(detail::reduction_target(variable, h), identity, operation, properties);
}

} // namespace sycl
