// stream. A kernel logs what it is given, unformatted. The host then prints each work-item's part whole and in order.
#pragma once

namespace sycl {

enum class stream_manipulator {
  flush, dec, hex, oct, noshowbase, showbase, noshowpos, showpos, endl, fixed, scientific, hexfloat, defaultfloat
};
#define __ANYWARP_MANIPULATOR(name) inline constexpr stream_manipulator name = stream_manipulator::name;
#define __ANYWARP_FORMATS(each)                                                                           \
  each(dec) each(hex) each(oct) each(noshowbase) each(showbase) each(noshowpos) each(showpos) each(fixed) \
      each(scientific) each(hexfloat) each(defaultfloat)
__ANYWARP_FORMATS(__ANYWARP_MANIPULATOR)
__ANYWARP_MANIPULATOR(flush)
__ANYWARP_MANIPULATOR(endl)
#undef __ANYWARP_MANIPULATOR

namespace detail {

// Record 0 of a log holds the number of the others, as its `thread`.
struct stream_record {
  // A `text` is up to eight characters, and `length` precedes one that may need padding.
  enum kinds : unsigned { text, length, int32, int64, uint64, real32, real64, pointer, manipulator, precision, width };
  unsigned thread;
  kinds kind;
  std::uint64_t bits;
};

struct stream_setting {
  stream_record::kinds kind;
  int value;
};

template <class Record, class Output> void format_record(const Record &record, Output &output) {
  switch (record.kind) {
  case Record::text:
    for (std::uint64_t characters = record.bits; characters; characters >>= 8) output.put(char(characters));
    break;
  case Record::length: output.width(output.width() - std::streamsize(record.bits)), output << ""; break;
  case Record::int32: output << std::int32_t(record.bits); break;
  case Record::int64: output << std::int64_t(record.bits); break;
  case Record::uint64: output << record.bits; break;
  case Record::real32: output << bit_cast<float>(std::uint32_t(record.bits)); break;
  case Record::real64: output << bit_cast<double>(record.bits); break;
  case Record::pointer: output << reinterpret_cast<void *>(record.bits); break;
  case Record::precision: output.precision(record.bits); break;
  case Record::width: output.width(record.bits); break;
  case Record::manipulator:
#define __ANYWARP_APPLY(name) \
  if (stream_manipulator(record.bits) == sycl::name) output << std::name;
    __ANYWARP_FORMATS(__ANYWARP_APPLY)
#undef __ANYWARP_APPLY
#undef __ANYWARP_FORMATS
  }
}

template <class Record> void print_stream(const Record *log, unsigned capacity) {
  std::map<unsigned, std::vector<Record>> by_thread;
  for (unsigned i = 1; i <= log->thread && i <= capacity; ++i) by_thread[log[i].thread].push_back(log[i]);
  for (const auto &[thread, records] : by_thread) {
    std::ostringstream output;
    for (const Record &record : records) format_record(record, output);
    std::cout << output.str();
  }
  std::cout.flush();
  if (log->thread > capacity) std::cerr << "anywarp: a sycl::stream was full, and lost output; give it a larger size\n";
}

} // namespace detail

inline detail::stream_setting setprecision(int digits) { return {detail::stream_record::precision, digits}; }
inline detail::stream_setting setw(int width) { return {detail::stream_record::width, width}; }

class stream {
  using record = detail::stream_record;
  record *log;
  std::size_t total, each;

  // A character takes up to two records. The rest is for manipulators, which programs leave no room for.
  unsigned capacity() const { return sycl::min(2 * total + 4096, std::size_t(1) << 24); }

  __ANYWARP_SYCL_INLINE const stream &put(record::kinds kind, std::uint64_t bits) const {
    using namespace detail::hardware;
    atomic_ref<unsigned, memory_order::relaxed, memory_scope::device> used(log->thread);
    unsigned slot = used.load() > capacity() ? capacity() : used++;
    unsigned thread = ((block(2) * blocks(1) + block(1)) * blocks(0) + block(0)) * block_size() + rank();
    if (slot < capacity()) log[1 + slot] = {thread, kind, bits};
    return *this;
  }

  template <class List> const stream &put_list(const List &list, int count) const {
    for (int i = 0; i < count; ++i) *this << (i ? ", " : "{") << list[i];
    return *this << '}';
  }

public:
  template <class Record = record>
  stream(std::size_t total_size, std::size_t work_item_size, handler &h, const property_list & = {})
      : total(total_size), each(work_item_size) {
    std::size_t bytes = (capacity() + 1) * sizeof(Record);
    log = static_cast<Record *>(detail::commands::scratch(h, bytes));
    detail::commands::read_back(h, log, bytes, [capacity = capacity()](const void *copy) {
      detail::print_stream(static_cast<const Record *>(copy), capacity);
    });
  }

  std::size_t size() const noexcept { return total; }
  std::size_t get_size() const { return total; }
  std::size_t get_work_item_buffer_size() const { return each; }
  std::size_t get_max_statement_size() const { return each; }
  template <class Property> bool has_property() const noexcept { return false; }
  template <class Property> Property get_property() const { return property_list().get_property<Property>(); }

  friend bool operator==(const stream &a, const stream &b) { return a.log == b.log; }
  friend bool operator!=(const stream &a, const stream &b) { return a.log != b.log; }
  friend struct std::hash<stream>;

  friend const stream &operator<<(const stream &out, const char *text) {
    std::size_t length = 0;
    while (text[length]) ++length;
    out.put(record::length, length);
    for (std::size_t start = 0; start < length; start += 8) {
      std::uint64_t characters = 0;
      for (std::size_t i = 0; i < 8 && start + i < length; ++i)
        characters |= std::uint64_t(uchar(text[start + i])) << 8 * i;
      out.put(record::text, characters);
    }
    return out;
  }
  friend const stream &operator<<(const stream &out, char character) {
    return out.put(record::length, 1).put(record::text, uchar(character));
  }
  friend const stream &operator<<(const stream &out, const void *address) {
    return out.put(record::pointer, std::uintptr_t(address));
  }
  friend const stream &operator<<(const stream &out, detail::stream_setting setting) {
    return out.put(setting.kind, setting.value);
  }
  friend const stream &operator<<(const stream &out, stream_manipulator manipulator) {
    return manipulator == endl ? out.put(record::text, '\n') : out.put(record::manipulator, unsigned(manipulator));
  }

  template <class T, detail::only_if<detail::is_number<T> || detail::is_shaped<T> || std::is_enum_v<T>> = 0>
  friend const stream &operator<<(const stream &out, const T &value) {
    if constexpr (detail::is_shaped<T>) return out.put_list(value, value.size());
    else if constexpr (std::is_enum_v<T>) return out << std::underlying_type_t<T>(value);
    else if constexpr (std::is_same_v<T, double>) return out.put(record::real64, bit_cast<std::uint64_t>(value));
    else if constexpr (detail::is_real<T>) return out.put(record::real32, bit_cast<std::uint32_t>(float(value)));
    else return out.put(std::is_unsigned_v<T> ? record::uint64 : sizeof(T) == 8 ? record::int64 : record::int32, value);
  }

  template <class Index, int Dims>
  friend const stream &operator<<(const stream &out, const detail::coordinates<Index, Dims> &index) {
    return out.put_list(index, Dims);
  }
};

template <int Dims, bool WithOffset> const stream &operator<<(const stream &out, const item<Dims, WithOffset> &place) {
  return out << "item(range: " << place.get_range() << ", id: " << place.get_id() << ')';
}
template <int Dims> const stream &operator<<(const stream &out, const nd_range<Dims> &extent) {
  return out << "nd_range(global_range: " << extent.get_global_range() << ", local_range: " << extent.get_local_range()
             << ')';
}
template <int Dims> const stream &operator<<(const stream &out, const nd_item<Dims> &place) {
  return out << "nd_item(global_id: " << place.get_global_id() << ", local_id: " << place.get_local_id() << ')';
}
template <int Dims> const stream &operator<<(const stream &out, const h_item<Dims> &place) {
  return out << "h_item(global_id: " << place.get_global_id() << ", local_id: " << place.get_local_id() << ')';
}
template <int Dims> const stream &operator<<(const stream &out, const group<Dims> &g) {
  return out << "group(id: " << g.get_group_id() << ", local_range: " << g.get_local_range() << ')';
}

} // namespace sycl

template <> struct std::hash<sycl::stream> {
  std::size_t operator()(const sycl::stream &out) const { return std::hash<void *>()(out.log); }
};
