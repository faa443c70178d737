// Checks vec, swizzles, marray, half and bfloat16. Each check runs in a kernel and on the host.
#define SYCL_SIMPLE_SWIZZLES
#include "checks.h"

using namespace sycl;
using ext::oneapi::bfloat16;

static_assert(sizeof(float3) == 16 && alignof(float3) == 16 && alignof(double16) == 64 && sizeof(half2) == 4);
static_assert(std::is_trivial_v<float4> && std::is_trivial_v<half>);
static_assert(std::is_same_v<decltype(double2() < 1), long2> && std::is_same_v<decltype(mint3() < 1), mbool3>);
static_assert(std::is_same_v<decltype(half() * 2), half> && std::is_same_v<decltype(half() * 2.0f), float>);
static_assert(!std::is_constructible_v<float4, float2, float> && !std::is_convertible_v<float, float4>);

int main() {
  check_on_both("vec", [](Checks &check, int one) {
    float4 v(float2(one, 2), 3, 4.0);
    CHECK(all(v * 2 + v == float4(3, 6, 9, 12)));
    CHECK(all((v > 2) == int4(0, 0, -1, -1)) && all(!int2(0, one) == int2(-1, 0)));
    CHECK(all((int2(one, 7) << 2) % 5 == int2(4, 3)) && all(~uchar2(one) == 254));
    v.x() = 10, v.s3() += 1, v[1]++;
    CHECK(all(v++ == float4(10, 3, 3, 5)) && v.a() == 6);
    CHECK(float2(one, -2).as<uint2>().y() == 0xc0000000u);
    int single = vec<int, 1>(one) + 1;
    CHECK(single == 2);
    float memory[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    float3 three;
    three.load(one, memory);
    (-three).store(0, private_ptr<float>(memory));
    CHECK(three.z() == 5 && memory[2] == -5 && memory[3] == 3);
  });
  check_on_both("swizzles", [](Checks &check, int one) {
    int4 v(one, 2, 3, 4);
    v.wzyx() = v;
    CHECK(all(v == int4(4, 3, 2, 1)));
    v.xy() = v.yx(), v.hi() *= 10, v.odd().x() += 1;
    CHECK(all(v == int4(3, 5, 20, 10)));
    const int8 wide(v, v.swizzle<elem::w, elem::x>(), v.even() + 1);
    CHECK(all(wide.hi() == int4(10, 3, 4, 21)) && wide.lo().hi().lo() == 20);
    CHECK(all(max(v.lo(), v.hi()) == v.zw()) && all(v.swizzle<0>() * v.xy() == int2(9, 15)));
  });
  check_on_both("conversions", [](Checks &check, int one) {
    float4 v = float4(1.5f, 2.5f, -1.5f, -0.25f) * one;
    CHECK(all(v.convert<int>() == int4(1, 2, -1, 0)));
    CHECK(all(v.convert<int, rounding_mode::rte>() == int4(2, 2, -2, 0)));
    CHECK(all(v.convert<int, rounding_mode::rtp>() == int4(2, 3, -1, 0)));
    CHECK(all(v.convert<int, rounding_mode::rtn>() == int4(1, 2, -2, -1)));
    int2 large = int2(0x7fffffff, -16777217) * one;
    CHECK(all(large.convert<float, rounding_mode::rtz>() == float2(0x1.fffffep30f, -16777216.0f)));
    CHECK(all(large.convert<float, rounding_mode::rtn>() == float2(0x1.fffffep30f, -16777218.0f)));
    float2 extremes = float2(1e9f, 1e-9f) * one;
    CHECK(all(extremes.convert<half, rounding_mode::rtz>().as<ushort2>() == ushort2(0x7bff, 0)));
    CHECK(all(extremes.convert<half, rounding_mode::rtp>().as<ushort2>() == ushort2(0x7c00, 1)));
  });
  check_on_both("marray", [](Checks &check, int one) {
    marray<int, 5> m(mint2(one, 2), 3, mint2(4));
    m += 10 - m * 2;
    CHECK(m[0] == 9 && m[4] == 6 && m.end() - m.begin() == 5);
    CHECK(any(m == 7) && !all(m > 6) && all(select(m, -m, m > 7) < 8));
  });
  check_on_both("half and bfloat16", [](Checks &check, int one) {
    half h = 2048 * one;
    CHECK(h + 1 == 2048 && h + 1.0f == 2049 && h + 3 == 2052 && isinf(h * h));
    CHECK(std::numeric_limits<half>::max() == 65504.0f && std::numeric_limits<half>::epsilon() == 0x1p-10f);
    CHECK(all(fma(half2(one, 2), half2(3), half2(0.5)) == half2(3.5, 6.5)));
    bfloat16 b = 257.0f * one;
    CHECK(b == 256 && bit_cast<ushort>(bfloat16(259.0f * one)) == 0x4382 && -b / 8 == -32);
    CHECK(ext::oneapi::experimental::sqrt(b) == 16 && half(b) == 256);
  });
  check_on_both("ids and pointers", [](Checks &check, int one) {
    id<2> place = id(one, 2) * range(3, 4) + 1;
    CHECK(place == id(4, 9) && (place < 5) == id(1, 0) && range(2, 3, 4).size() == 24);
    id<1> i = 3 * one;
    CHECK(i * 0.5f == 1.5f && i + 1 == 4 && i < 4);
    int values[4] = {5, 6, 7, 8};
    auto first = address_space_cast<access::address_space::private_space, access::decorated::no>(values);
    raw_generic_ptr<const int> last = first + 3;
    CHECK(first[i] == 8 && *--last == 7 && last - first == 2 && first != nullptr && span(values).last<2>()[0] == 7);
  });
}
