// Texture sampling, by the rules in the CUDA programming guide's "Texture Fetching".
// Every branch on the descriptor goes the same way in all threads that share a texture.
#pragma once

#include <anywarp/api/texture_descriptor.h>

namespace __anywarp {

// What a fetch returns: `count` channels, each worked on as a `channel`.
template <class _T, class = void> struct texel_type {
  typedef _T element;
};
template <class _T> struct texel_type<_T, decltype(void(sizeof(_T::x)))> {
  typedef decltype(_T::x) element;
};
template <class _T> struct texel {
  typedef typename texel_type<_T>::element element;
  static constexpr int count = sizeof(_T) / sizeof(element);
  static constexpr bool is_float = __is_same(element, float);
  static_assert(__is_arithmetic(element) && sizeof(element) <= 4 && count != 3,
                "a texture returns 1, 2 or 4 channels of float or of integers up to 32 bits");
  element channels[count];

  __ANYWARP_DEVICE _T value() const { return from_bits<_T>(*this); }
  // Moves `weight` of the way towards `other`.
  __ANYWARP_DEVICE texel towards(const texel &other, float weight) const {
    texel mixed;
#pragma unroll
    for (int i = 0; i < count; ++i) mixed.channels[i] = channels[i] * (1 - weight) + other.channels[i] * weight;
    return mixed;
  }
};

// No kernel can change a descriptor, which lets its fields be read once however many fetches follow.
class texture_view {
  const __anywarp_texture *descriptor;

public:
  __ANYWARP_DEVICE explicit texture_view(unsigned long long object, int level = 0)
      : descriptor((const __anywarp_texture *)object + level) {}
#define __ANYWARP_FIELD(type, name) \
  __ANYWARP_DEVICE type name() const { return __ldg(&descriptor->name); }
#define __ANYWARP_FIELDS(type, name) \
  __ANYWARP_DEVICE type name(int i) const { return __ldg(&descriptor->name[i]); }
  __ANYWARP_FIELD(char *, data)
  __ANYWARP_FIELD(size_t, row_pitch)
  __ANYWARP_FIELD(size_t, slice_pitch)
  __ANYWARP_FIELD(unsigned long long, sampler)
  __ANYWARP_FIELDS(int, size)
  __ANYWARP_FIELD(int, channels)
  __ANYWARP_FIELD(int, channel_bytes)
  __ANYWARP_FIELD(int, kind)
  __ANYWARP_FIELDS(int, address_mode)
  __ANYWARP_FIELD(int, filter)
  __ANYWARP_FIELD(int, read_mode)
  __ANYWARP_FIELD(int, normalized_coordinates)
  __ANYWARP_FIELD(int, srgb)
  __ANYWARP_FIELDS(float, border)
  __ANYWARP_FIELD(int, levels)
  __ANYWARP_FIELD(int, level_filter)
  __ANYWARP_FIELD(float, level_bias)
  __ANYWARP_FIELD(float, min_level)
  __ANYWARP_FIELD(float, max_level)
#undef __ANYWARP_FIELDS
#undef __ANYWARP_FIELD

  __ANYWARP_DEVICE int texel_bytes() const { return channels() * channel_bytes(); }
  __ANYWARP_DEVICE char *slice(int z) const { return data() + unsigned(z) * slice_pitch(); }
  __ANYWARP_DEVICE char *row(int y, int z) const { return slice(z) + unsigned(y) * row_pitch(); }
  // Within a slice, texels and words are numbered in 32 bits, of which a vector holds twice as many.
  __ANYWARP_DEVICE unsigned row_texels() const { return row_pitch() >> __builtin_ctz(texel_bytes()); }
};

__ANYWARP_DEVICE int clamp_index(int index, int size) { return higher(0, lower(index, size - 1)); }

// A channel that is narrower than a word, or of another kind than the fetch asks for. It is in the low end of `bits`.
template <class _Element> __ANYWARP_DEVICE _Element convert_channel(texture_view texture, unsigned bits, int channel) {
  int bytes = texture.channel_bytes(), spare = 32 - 8 * bytes;
  bool is_signed = texture.kind() == cudaChannelFormatKindSigned;
  int value = is_signed ? int(bits << spare) >> spare : bits << spare >> spare;
  if constexpr (!__is_same(_Element, float)) return _Element(value);
  else {
    if (texture.kind() == cudaChannelFormatKindFloat && bytes == 2) {
#ifdef __CUDA_ARCH__
      return __builtin_bit_cast(_Float16, (unsigned short)bits);
#endif
    }
    if (bytes == 4 || texture.read_mode() != cudaReadModeNormalizedFloat) return __int_as_float(value);
    float unit = ::fmaxf(float(value) / float(~0u >> (spare + is_signed)), -1);
    if (!texture.srgb() || channel == 3) return unit;
    return unit <= 0.04045f ? unit / 12.92f : __powf((unit + 0.055f) / 1.055f, 2.4f);
  }
}

// Whether texels are stored just as they are returned.
template <class _T> __ANYWARP_DEVICE bool is_direct(texture_view texture) {
  return texture.channels() == texel<_T>::count && texture.channel_bytes() == sizeof(typename texel<_T>::element);
}

template <class _T> __ANYWARP_DEVICE texel<_T> read_texel(texture_view texture, bool direct, unsigned index, int z) {
  const char *slice = texture.slice(z);
  if (direct) return from_bits<texel<_T>>(((const _T *)slice)[index]);
  // Channels that share a word are read together.
  int bytes = texture.texel_bytes();
  auto word_at = [=](int offset) { return ((const unsigned *)(slice + offset))[index * (bytes / 4)]; };
  unsigned word = bytes == 1   ? ((const unsigned char *)slice)[index]
                  : bytes == 2 ? ((const unsigned short *)slice)[index]
                               : word_at(0);
  texel<_T> read = {};
#pragma unroll
  for (int i = 0; i < read.count; ++i) {
    if (i >= texture.channels()) continue;
    int offset = i * texture.channel_bytes();
    if (i > 0 && offset % 4 == 0) word = word_at(offset);
    read.channels[i] = convert_channel<typename texel<_T>::element>(texture, word >> offset % 4 * 8, i);
  }
  return read;
}

// The two texels on either side of a coordinate, along one axis.
struct neighbours {
  int index[2];
  bool on_border[2];
  float weight;

  __ANYWARP_DEVICE static neighbours exactly(int index) { return {{index, index}, {false, false}, 0}; }

  __ANYWARP_DEVICE static neighbours around(texture_view texture, int axis, float coordinate, bool blend) {
    int size = texture.size(axis), mode = texture.address_mode(axis);
    if (mode == cudaAddressModeWrap) coordinate -= ::floorf(coordinate);
    if (mode == cudaAddressModeMirror) coordinate = ::fabsf(coordinate - 2 * ::rintf(coordinate / 2));
    if (texture.normalized_coordinates()) coordinate *= size;
    // Bounded, so that the conversion and the step to the next texel cannot overflow.
    coordinate = ::fminf(::fmaxf(blend ? coordinate - 0.5f : coordinate, -2), 0x1p30f);
    float whole = ::floorf(coordinate);
    neighbours found;
    // The hardware keeps eight bits of the fraction.
    found.weight = ::rintf((coordinate - whole) * 256) / 256;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      int index = int(whole) + side;
      if (blend && mode == cudaAddressModeWrap) index = index < 0 ? size - 1 : index >= size ? 0 : index;
      found.index[side] = clamp_index(index, size);
      found.on_border[side] = mode == cudaAddressModeBorder && index != found.index[side];
    }
    return found;
  }
};

// Where a fetch falls. `_Axes` coordinates are filtered; with fewer than three, `slice` picks the layer or cube face.
template <int _Axes> struct footprint {
  // Rows are kept as the numbers of their first texels.
  neighbours along[3];

  __ANYWARP_DEVICE footprint(texture_view texture, float3 at, int slice, bool blend)
      : along{neighbours::around(texture, 0, at.x, blend),
              _Axes > 1 ? neighbours::around(texture, 1, at.y, blend) : neighbours::exactly(0),
              _Axes > 2 ? neighbours::around(texture, 2, at.z, blend) : neighbours::exactly(slice)} {
    for (int &row : along[1].index) row = unsigned(row) * texture.row_texels();
  }

  // Each bit of `which` picks a side along one axis.
  template <class _T> __ANYWARP_DEVICE texel<_T> corner(texture_view texture, bool direct, int which) const {
    int index[3];
    bool outside = false;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      bool is_far = axis < _Axes && which >> axis & 1;
      index[axis] = is_far ? along[axis].index[1] : along[axis].index[0];
      outside |= is_far ? along[axis].on_border[1] : along[axis].on_border[0];
    }
    texel<_T> read = read_texel<_T>(texture, direct, unsigned(index[0]) + index[1], index[2]);
#pragma unroll
    for (int i = 0; i < read.count; ++i)
      read.channels[i] = outside ? typename texel<_T>::element(texture.border(i)) : read.channels[i];
    return read;
  }

  // Blends along x, then y, then z. Conversion is long, and a kernel may hold dozens of fetches, so that stays a loop.
  template <class _T, bool _Direct> __ANYWARP_DEVICE texel<_T> blended(texture_view texture, bool blend) const {
    texel<_T> read, near[_Axes] = {};
#pragma unroll(_Direct ? 1 << _Axes : 1)
    for (int which = 0; which < 1 << _Axes; ++which) {
      read = corner<_T>(texture, _Direct, which);
      if (which == 0 && !blend) break;
#pragma unroll
      for (int axis = 0; axis < _Axes; ++axis) {
        int sides = (2 << axis) - 1;
        if ((which & sides) == sides) read = near[axis].towards(read, along[axis].weight);
        else if ((which & sides) == sides / 2) near[axis] = read;
      }
    }
    return read;
  }
};

// NVIDIA's texture units. Other devices have no sampler, and the comment tells the compiler to skip the instruction.
template <class _T> __ANYWARP_DEVICE texel<_T> sample_in_hardware(unsigned long long sampler, float x, float y) {
#define __ANYWARP_TEX(type, constraint) \
  __asm__ volatile("/* only NVIDIA runs this */ tex.2d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6}];" \
                   : constraint(read[0]), constraint(read[1]), constraint(read[2]), constraint(read[3]) \
                   : "l"(sampler), "f"(x), "f"(y))
  typename std::conditional<texel<_T>::is_float, float, int>::type read[4];
  if constexpr (texel<_T>::is_float) __ANYWARP_TEX("f32", "=f");
  else __ANYWARP_TEX("s32", "=r");
#undef __ANYWARP_TEX
  texel<_T> result;
#pragma unroll
  for (int i = 0; i < result.count; ++i) result.channels[i] = read[i];
  return result;
}

template <class _T, int _Axes> __ANYWARP_DEVICE texel<_T> sample(texture_view texture, float3 at, int slice) {
  if constexpr (_Axes < 3) {
    if (texture.sampler()) return sample_in_hardware<_T>(texture.sampler(), at.x, _Axes == 2 ? at.y : 0.5f);
  }
  slice = clamp_index(slice, texture.size(2));
  bool blend = texel<_T>::is_float && texture.filter() == cudaFilterModeLinear;
  footprint<_Axes> around(texture, at, slice, blend);
  if constexpr (!texel<_T>::is_float) return around.template corner<_T>(texture, is_direct<_T>(texture), 0);
  else if (is_direct<_T>(texture)) return around.template blended<_T, true>(texture, blend);
  else return around.template blended<_T, false>(texture, blend);
}

template <class _T, int _Axes>
__ANYWARP_DEVICE texel<_T> sample_level(unsigned long long object, float3 at, int slice, float level) {
  texture_view base(object);
  level = ::fminf(::fmaxf(level + base.level_bias(), base.min_level()), base.max_level());
  level = ::fminf(::fmaxf(level, 0), base.levels() - 1);
  bool blend = texel<_T>::is_float && base.level_filter() == cudaFilterModeLinear;
  int first = int(blend ? level : level + 0.5f), last = blend ? int(::ceilf(level)) : first;
  texel<_T> result = {};
#pragma nounroll
  for (int each = first; each <= last; ++each) {
    texel<_T> read = sample<_T, _Axes>(texture_view(object, each), at, slice);
    result = each == first ? read : result.towards(read, level - first);
  }
  return result;
}

// The mipmap level at which a step of one pixel moves by one texel.
__ANYWARP_DEVICE float level_of(texture_view texture, float4 per_x, float4 per_y) {
  auto squared = [&](float4 step) {
    float x = step.x * texture.size(0), y = step.y * texture.size(1), z = step.z * texture.size(2);
    return x * x + y * y + z * z;
  };
  return 0.5f * ::log2f(::fmaxf(squared(per_x), squared(per_y)));
}

// The face of a cube that a direction points at, and the normalised coordinates on it.
struct cube_point {
  float3 at;
  int face;

  __ANYWARP_DEVICE cube_point(float x, float y, float z) {
    float s, t, major;
    if (::fabsf(x) > ::fabsf(y) && ::fabsf(x) > ::fabsf(z)) face = 0, major = x, s = x < 0 ? z : -z, t = -y;
    else if (::fabsf(y) > ::fabsf(z)) face = 2, major = y, s = x, t = y < 0 ? -z : z;
    else face = 4, major = z, s = z < 0 ? -x : x, t = -y;
    face += major < 0;
    at = {(s / ::fabsf(major) + 1) / 2, (t / ::fabsf(major) + 1) / 2, 0};
  }
};

} // namespace __anywarp
