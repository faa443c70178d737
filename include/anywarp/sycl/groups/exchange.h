// The group functions that move values between work-items: broadcasts, shuffles and votes.
#pragma once

namespace sycl {

template <class Group, class T, detail::if_group<Group> = 0>
T group_broadcast(Group g, T x, typename Group::linear_id_type from = 0) {
  if constexpr (detail::is_warp<Group>) return detail::hardware::shuffle(x, from);
  else return *detail::hardware::publish(x, g.get_local_linear_id() == from, 0);
}
template <class Group, class T, detail::if_group<Group> = 0>
T group_broadcast(Group g, T x, typename Group::id_type from) {
  return group_broadcast(g, x, typename Group::linear_id_type(detail::linearise(from, g.get_local_range())));
}

#define __ANYWARP_SHUFFLE(name, instruction, parameter)                                                        \
  template <class Group, class T, detail::only_if<detail::is_warp<Group>> = 0> T name(Group, T x, parameter) { \
    return detail::hardware::instruction(x, operand);                                                          \
  }
__ANYWARP_SHUFFLE(select_from_group, shuffle, id<1> operand)
__ANYWARP_SHUFFLE(shift_group_left, shuffle_down, std::uint32_t operand = 1)
__ANYWARP_SHUFFLE(shift_group_right, shuffle_up, std::uint32_t operand = 1)
__ANYWARP_SHUFFLE(permute_group_by_xor, shuffle_xor, std::uint32_t operand)
#undef __ANYWARP_SHUFFLE

template <class Group, detail::if_group<Group> = 0> bool any_of_group(Group, bool vote) {
  return detail::is_warp<Group> ? detail::hardware::any_in_warp(vote) : detail::hardware::any_in_block(vote);
}
template <class Group, detail::if_group<Group> = 0> bool all_of_group(Group g, bool vote) {
  return !any_of_group(g, !vote);
}
template <class Group, detail::if_group<Group> = 0> bool none_of_group(Group g, bool vote) {
  return !any_of_group(g, vote);
}

#define __ANYWARP_WITH_PREDICATE(name)                                          \
  template <class Group, class T, class Predicate, detail::if_group<Group> = 0> \
  bool name(Group g, T x, Predicate holds) {                                    \
    return name(g, bool(holds(x)));                                             \
  }
__ANYWARP_WITH_PREDICATE(any_of_group)
__ANYWARP_WITH_PREDICATE(all_of_group)
__ANYWARP_WITH_PREDICATE(none_of_group)
#undef __ANYWARP_WITH_PREDICATE

template <class Group, class Pointer, class Predicate, detail::if_group<Group> = 0>
bool joint_any_of(Group g, Pointer first, Pointer last, Predicate holds) {
  bool found = false;
  for (std::ptrdiff_t i = g.get_local_linear_id(); i < last - first; i += g.get_local_linear_range())
    found |= bool(holds(first[i]));
  return any_of_group(g, found);
}
template <class Group, class Pointer, class Predicate, detail::if_group<Group> = 0>
bool joint_all_of(Group g, Pointer first, Pointer last, Predicate holds) {
  return !joint_any_of(g, first, last, [&](auto &&x) { return !holds(x); });
}
template <class Group, class Pointer, class Predicate, detail::if_group<Group> = 0>
bool joint_none_of(Group g, Pointer first, Pointer last, Predicate holds) {
  return !joint_any_of(g, first, last, holds);
}

} // namespace sycl
