// The members xy(), zyx(), bgra() and so on, inside the body of vector_members.
// Each level of nesting needs a macro of its own, since a macro cannot expand itself.
#define __ANYWARP_SWIZZLE(name, ...) __ANYWARP_ACCESS(name, (self().template swizzle<__VA_ARGS__>()))
#define __ANYWARP_FOUR(name, last, ...) __ANYWARP_SWIZZLE(name##last, __VA_ARGS__, elem::last)
#define __ANYWARP_THREE(name, last, p, q, s, t, ...)                                                            \
  __ANYWARP_SWIZZLE(name##last, __VA_ARGS__, elem::last)                                                        \
  __ANYWARP_FOUR(name##last, p, __VA_ARGS__, elem::last) __ANYWARP_FOUR(name##last, q, __VA_ARGS__, elem::last) \
  __ANYWARP_FOUR(name##last, s, __VA_ARGS__, elem::last) __ANYWARP_FOUR(name##last, t, __VA_ARGS__, elem::last)
#define __ANYWARP_TWO(first, last, p, q, s, t)                         \
  __ANYWARP_SWIZZLE(first##last, elem::first, elem::last)              \
  __ANYWARP_THREE(first##last, p, p, q, s, t, elem::first, elem::last) \
  __ANYWARP_THREE(first##last, q, p, q, s, t, elem::first, elem::last) \
  __ANYWARP_THREE(first##last, s, p, q, s, t, elem::first, elem::last) \
  __ANYWARP_THREE(first##last, t, p, q, s, t, elem::first, elem::last)
#define __ANYWARP_ONE(first, p, q, s, t)                                  \
  __ANYWARP_TWO(first, p, p, q, s, t) __ANYWARP_TWO(first, q, p, q, s, t) \
  __ANYWARP_TWO(first, s, p, q, s, t) __ANYWARP_TWO(first, t, p, q, s, t)
#define __ANYWARP_ALL(p, q, s, t) \
  __ANYWARP_ONE(p, p, q, s, t) __ANYWARP_ONE(q, p, q, s, t) __ANYWARP_ONE(s, p, q, s, t) __ANYWARP_ONE(t, p, q, s, t)
__ANYWARP_ALL(x, y, z, w)
__ANYWARP_ALL(r, g, b, a)
#undef __ANYWARP_ALL
#undef __ANYWARP_ONE
#undef __ANYWARP_TWO
#undef __ANYWARP_THREE
#undef __ANYWARP_FOUR
#undef __ANYWARP_SWIZZLE
