// The functions of GPU math libraries that the C library lacks, for host code. They are worked out in long double.
#pragma once

#include <math.h>

namespace __anywarp {
namespace host_math {

typedef long double wide;
const wide pi = 3.14159265358979323846264338327950288L;

inline wide rsqrt(wide x) { return 1 / ::sqrtl(x); }
inline wide rcbrt(wide x) { return 1 / ::cbrtl(x); }
inline wide normcdf(wide x) { return ::erfcl(-x / ::sqrtl(2)) / 2; }

// Reducing before multiplying by pi keeps whole and half turns exact.
inline wide sinpi(wide x) {
  wide turn = ::remainderl(x, 2);
  return ::sinl(pi * (::fabsl(turn) > 0.5L ? ::copysignl(1, turn) - turn : turn));
}
inline wide cospi(wide x) { return sinpi(0.5L - ::fabsl(::remainderl(x, 2))); }

inline wide erfcx(wide x) {
  if (!(x > 100)) return ::expl(x * x) * ::erfcl(x);
  wide step = 1 / (2 * x * x);
  return (1 - step * (1 - 3 * step * (1 - 5 * step * (1 - 7 * step)))) / (x * ::sqrtl(pi));
}

// Newton's method, on erf near zero and on the logarithm of erfc in the tail, where both are concave.
inline wide inverse_erf(wide y, wide one_less_y) {
  if (!(one_less_y > 0)) return one_less_y == 0 ? __builtin_infl() : __builtin_nanl("");
  wide x = y < 0.5L ? y : ::sqrtl(-::logl(one_less_y));
  for (int round = 0; round < 10; ++round)
    x += ::sqrtl(pi) / 2 * (y < 0.5L ? (y - ::erfl(x)) * ::expl(x * x) : ::logl(::erfcl(x) / one_less_y) * erfcx(x));
  return x;
}
inline wide erfinv(wide y) { return ::copysignl(inverse_erf(::fabsl(y), 1 - ::fabsl(y)), y); }
inline wide erfcinv(wide y) { return y <= 1 ? inverse_erf(1 - y, y) : -inverse_erf(y - 1, 2 - y); }
inline wide normcdfinv(wide p) { return -::sqrtl(2) * erfcinv(2 * p); }

} // namespace host_math
} // namespace __anywarp
