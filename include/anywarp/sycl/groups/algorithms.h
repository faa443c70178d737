// Reductions and scans over a group. Warps work by shuffles, and then pass their totals through local memory.
// The order of operations depends only on the group's size, so every device gives the same bits.
#pragma once

namespace sycl {
namespace detail {

template <class T, class Operation> T reduce_in_warp(T x, const Operation &operation) {
  using hardware::lane, hardware::lanes, hardware::warp_size;
  bool is_full = lanes() == warp_size;
#pragma unroll
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
    T other = hardware::shuffle_xor(x, distance);
    if (is_full || (lane() ^ distance) < lanes()) x = detail::combine(operation, x, other);
  }
  // In a short warp only the first lane has seen every value.
  return is_full ? x : hardware::shuffle(x, 0);
}

template <class T, class Operation> T scan_in_warp(T x, const Operation &operation) {
#pragma unroll
  for (unsigned distance = 1; distance < hardware::warp_size; distance *= 2) {
    T other = hardware::shuffle_up(x, distance);
    if (hardware::lane() >= distance) x = detail::combine(operation, other, x);
  }
  return x;
}

template <class T, class Operation> T fold(T sum, const T *values, unsigned count, const Operation &operation) {
  for (unsigned i = 0; i < count; ++i) sum = detail::combine(operation, sum, values[i]);
  return sum;
}

// The total of each warp, given its inclusive scan.
template <class T> const T *publish_totals(const T &scanned) {
  return hardware::publish(scanned, hardware::lane() + 1 == hardware::lanes(), hardware::warp());
}

template <class Pointer> using pointee = std::decay_t<decltype(*std::declval<Pointer>())>;

} // namespace detail

template <class Group, class T, class Operation, detail::if_group<Group> = 0>
T reduce_over_group(Group, T x, Operation operation) {
  namespace hardware = detail::hardware;
  x = detail::reduce_in_warp(x, operation);
  if constexpr (!detail::is_warp<Group>) {
    const T *totals = hardware::publish(x, hardware::lane() == 0, hardware::warp());
    x = detail::fold(totals[0], totals + 1, hardware::warps() - 1, operation);
  }
  return x;
}
template <class Group, class V, class T, class Operation, detail::if_group<Group> = 0>
T reduce_over_group(Group g, V x, T initial, Operation operation) {
  return detail::combine(operation, initial, reduce_over_group(g, T(x), operation));
}

template <class Group, class T, class Operation, detail::if_group<Group> = 0>
T inclusive_scan_over_group(Group, T x, Operation operation) {
  x = detail::scan_in_warp(x, operation);
  if constexpr (!detail::is_warp<Group>) {
    const T *totals = detail::publish_totals(x);
    unsigned before = detail::hardware::warp();
    if (before > 0) x = detail::combine(operation, detail::fold(totals[0], totals + 1, before - 1, operation), x);
  }
  return x;
}
template <class Group, class V, class T, class Operation, detail::if_group<Group> = 0>
T inclusive_scan_over_group(Group g, V x, Operation operation, T initial) {
  return inclusive_scan_over_group(g, g.leader() ? T(operation(initial, x)) : T(x), operation);
}

template <class Group, class V, class T, class Operation, detail::if_group<Group> = 0>
T exclusive_scan_over_group(Group, V x, T initial, Operation operation) {
  T inclusive = detail::scan_in_warp(T(x), operation), previous = detail::hardware::shuffle_up(inclusive, 1);
  if constexpr (!detail::is_warp<Group>)
    initial = detail::fold(initial, detail::publish_totals(inclusive), detail::hardware::warp(), operation);
  return detail::hardware::lane() == 0 ? initial : detail::combine(operation, initial, previous);
}
template <class Group, class T, class Operation, detail::if_group<Group> = 0>
T exclusive_scan_over_group(Group g, T x, Operation operation) {
  return exclusive_scan_over_group(g, x, known_identity_v<Operation, T>, operation);
}

template <class Group, class Pointer, class T, class Operation, detail::if_group<Group> = 0>
T joint_reduce(Group g, Pointer first, Pointer last, T initial, Operation operation) {
  auto reduce_from = [&](auto identity) {
    using Sum = decltype(identity);
    Sum sum = g.leader() ? Sum(initial) : identity;
    for (std::ptrdiff_t i = g.get_local_linear_id(); i < last - first; i += g.get_local_linear_range())
      sum = detail::combine(operation, sum, Sum(T(first[i])));
    return reduce_over_group(g, sum, operation);
  };
  if constexpr (has_known_identity_v<Operation, T>) return reduce_from(known_identity_v<Operation, T>);
  else return *reduce_from(detail::maybe<T>());
}
template <class Group, class Pointer, class Operation, detail::if_group<Group> = 0, class T = detail::pointee<Pointer>>
T joint_reduce(Group g, Pointer first, Pointer last, Operation operation) {
  if constexpr (has_known_identity_v<Operation, T>)
    return joint_reduce(g, first, last, known_identity_v<Operation, T>, operation);
  else return joint_reduce(g, first + 1, last, *first, operation);
}

namespace detail {

// Scans as many elements at a time as the group has work-items. `carry` is the sum of all that came before.
template <bool IsInclusive, class Group, class In, class Out, class T, class Operation>
Out joint_scan(Group g, In first, In last, Out result, T carry, Operation operation) {
  std::ptrdiff_t count = last - first, step = g.get_local_linear_range();
  for (std::ptrdiff_t start = 0; start < count; start += step) {
    std::ptrdiff_t i = start + g.get_local_linear_id();
    T x = i < count ? T(first[i]) : carry;
    T before = exclusive_scan_over_group(g, x, carry, operation), after = detail::combine(operation, before, x);
    if (i < count) result[i] = IsInclusive ? after : before;
    carry = group_broadcast(g, after, typename Group::linear_id_type(step - 1));
  }
  group_barrier(g);
  return result + count;
}

} // namespace detail

template <class Group, class In, class Out, class T, class Operation, detail::if_group<Group> = 0>
Out joint_exclusive_scan(Group g, In first, In last, Out result, T initial, Operation operation) {
  return detail::joint_scan<false>(g, first, last, result, initial, operation);
}
template <class Group, class In, class Out, class Operation, detail::if_group<Group> = 0>
Out joint_exclusive_scan(Group g, In first, In last, Out result, Operation operation) {
  return detail::joint_scan<false>(g, first, last, result, known_identity_v<Operation, detail::pointee<Out>>,
                                   operation);
}
template <class Group, class In, class Out, class T, class Operation, detail::if_group<Group> = 0>
Out joint_inclusive_scan(Group g, In first, In last, Out result, Operation operation, T initial) {
  return detail::joint_scan<true>(g, first, last, result, initial, operation);
}
template <class Group, class In, class Out, class Operation, detail::if_group<Group> = 0>
Out joint_inclusive_scan(Group g, In first, In last, Out result, Operation operation) {
  return detail::joint_scan<true>(g, first, last, result, known_identity_v<Operation, detail::pointee<Out>>, operation);
}

} // namespace sycl
