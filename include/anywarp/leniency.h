// What the compiler's repairs of a source file name.
#pragma once

namespace __anywarp {

// Only the overloads that precede the program's own.
using ::max;
using ::min;

// gcc steps a `void *` by bytes.
struct bytes {
  ptrdiff_t count = 0;
  __ANYWARP_ANYWHERE bytes operator=(ptrdiff_t steps) { return count = steps, *this; }
};

template <class _Void> struct stepping {
  _Void *pointer;
  __ANYWARP_ANYWHERE _Void *operator+(ptrdiff_t steps) const { return (_Void *)((char *)pointer + steps); }
  __ANYWARP_ANYWHERE _Void *operator-(ptrdiff_t steps) const { return (_Void *)((char *)pointer - steps); }
};

template <class _Void> __ANYWARP_ANYWHERE stepping<_Void> operator+(_Void *pointer, bytes) { return {pointer}; }
template <class _Void> __ANYWARP_ANYWHERE _Void *&operator+=(_Void *&pointer, bytes steps) {
  return pointer = pointer + steps + steps.count;
}
template <class _Void> __ANYWARP_ANYWHERE _Void *&operator-=(_Void *&pointer, bytes steps) {
  return pointer = pointer + steps - steps.count;
}

} // namespace __anywarp
