// Checks the built-in functions, mostly where SYCL's differ from C's. Each check runs in a kernel and on the host.
#include "checks.h"

using namespace sycl;

template <class T> bool near(T value, double exact, int ulps = 4) {
  return sycl::fabs(value - T(exact)) <= ulps * std::numeric_limits<T>::epsilon() * sycl::fabs(T(exact));
}

template <class T> void reals(Checks &check, int one) {
  T x = T(0.75) * one;
  CHECK(near(sycl::sin(x), 0.6816387600233342) && near(sycl::exp10(x), 5.623413251903491));
  CHECK(near(sycl::erfc(x), 0.28884436634648486, 16) && near(sycl::tgamma(x), 1.2254167024651776, 16));
  CHECK(near(sycl::acospi(x), 0.23005345616261588) && near(sycl::tanpi(x), -1) && sycl::sinpi(x * 4) == 0);
  CHECK(near(sycl::rsqrt(x), 1.1547005383792517) && near(sycl::pown(-x, 3), -0.421875) && sycl::ldexp(x, 3) == 6);
  CHECK(near(sycl::rootn(-x, 3), -0.9085602964160698) && sycl::isnan(sycl::rootn(-x, 2)) &&
        sycl::isnan(sycl::powr(-x, T(2))));
  CHECK(sycl::maxmag(x, T(-1)) == -1 && sycl::sign(-x) == -1 && sycl::step(x, T(1)) == 1 &&
        sycl::mix(T(4), T(8), x) == 7);
  CHECK(sycl::nextafter(T(one), T(2)) == 1 + std::numeric_limits<T>::epsilon() && sycl::ilogb(x) == -1);
  CHECK(sycl::isnormal(x) && !sycl::isnormal(std::numeric_limits<T>::min() * x));

  vec<T, 2> v(x + 5, -x), second;
  int2 ints;
  CHECK(all(sycl::fract(v, &second) == vec<T, 2>(0.75, 0.25)) && all(second == vec<T, 2>(5, -1)));
  CHECK(all(sycl::modf(v, &second) == vec<T, 2>(0.75, -0.75)) && all(second == vec<T, 2>(5, 0)));
  CHECK(all(sycl::frexp(v, &ints) == vec<T, 2>(0.71875, -0.75)) && all(ints == int2(3, 0)));
  CHECK(all(sycl::remquo(v, vec<T, 2>(2), &ints) == vec<T, 2>(-0.25, -0.75)) && all(ints == int2(3, 0)));
  CHECK(near(sycl::lgamma_r(v, &ints).y(), 1.5757045971498584, 16) && all(ints == int2(1, -1)));
  CHECK(near(sycl::sincos(v, &second).y(), -0.6816387600233342) && near(second.y(), 0.7316888688738209));
  CHECK(all(sycl::clamp(v, T(0), T(1)) == vec<T, 2>(1, 0)) && all(sycl::signbit(v) == (v < 0)));

  vec<T, 3> a(3 * one, 0, 4), b(0, one, 0);
  T huge = std::numeric_limits<T>::max() / 8;
  CHECK(dot(a, a) == 25 && all(cross(a, b) == vec<T, 3>(-4, 0, 3)) && near(distance(a, -a), 10));
  CHECK(near(length(a * huge) / huge, 5) && near(normalize(a * huge).x(), 0.6) && all(normalize(a * 0) == 0));
}

int main() {
  check_on_both("half", [](Checks &check, int one) { reals<half>(check, one); });
  check_on_both("float", [](Checks &check, int one) { reals<float>(check, one); });
  check_on_both("double", [](Checks &check, int one) { reals<double>(check, one); });
  check_on_both("native", [](Checks &check, int one) {
    float x = 0.75f * one;
    CHECK(near(native::exp(x), 2.117000016612675, 16) && near(native::divide(3.0f, x), 4) &&
          near(native::recip(x), 4 / 3.0));
    CHECK(near(native::powr(x, 2.0f), 0.5625, 64) && near(half_precision::cos(x), 0.7316888688738209));
  });
  check_on_both("beside std", [](Checks &check, int one) {
    using namespace std;
    assert(one == 1);
    CHECK(ceil(size_t(one)) == 1 && pow(2.0f, one) == 2 && fmax(one, 0.5f) == 1 && ldexp(3, one) == 6);
    CHECK(min(one, 2) == 1 && clamp(one, 2, 3) == 2 && abs(-one) == 1 && all(sqrt(float2(4 * one)) == 2));
  });
  check_on_both("integers", [](Checks &check, int one) {
    const int most = 0x7fffffff * one;
    CHECK(sycl::clz(uchar(one)) == 7 && sycl::ctz(short(one - 1)) == 16 && sycl::popcount(char(-one)) == 8);
    CHECK(add_sat(most, 5) == most && add_sat(-most, -5) == -most - 1 && add_sat(uchar(200), uchar(100 * one)) == 255);
    CHECK(sub_sat(3u, 4u * one) == 0 && sub_sat(most, -1) == most && sub_sat(5, 7 * one) == -2);
    CHECK(hadd(most, most - 1) == most - 1 && rhadd(most, most - 1) == most && abs_diff(-3 * one, 4) == 7);
    CHECK(mul_hi(-most, 8) == -4 && mul_hi(~0ul * one, 16ul) == 15 && mad_hi(most, 4, 1) == 2);
    CHECK(mad_sat(most, 2, -5) == most && mad_sat(1l << 62, -4l * one, 0l) == std::numeric_limits<long>::min());
    CHECK(sycl::rotate(uchar(0x81), uchar(one)) == 3 && sycl::rotate(most, 32) == most && mad24(-3 * one, 4, 5) == -7);
    CHECK(upsample(short(-one), ushort(2)) == -65534 && all(sycl::abs(int2(-one, 2)) == int2(1, 2)));
    CHECK(bitselect(0xf0 * one, 0x0f, 0x3c) == 0xcc && all(select(int2(one), int2(2), int2(1, -1)) == int2(1, 2)));
    CHECK(sycl::min<long>(one, 5) == 1 && sycl::max(size_t(one), size_t(5)) == 5 && sycl::clamp(9 * one, 2, 4) == 4);
  });
}
