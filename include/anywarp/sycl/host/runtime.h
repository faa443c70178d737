// The runtime's entries for SYCL, and what the classes above them share.
#pragma once

namespace sycl::detail {

namespace runtime {
struct buffer;
struct event;
struct group;
struct host_access;
struct queue;

struct access {
  bool writes, discards, on_host;
};

// A box of memory. Its width and pitch count bytes.
struct block {
  const void *address;
  std::size_t width, height = 1, depth = 1, pitch = width, rows = height;
};

enum class form : std::uint32_t { range, nd_range, hierarchical };
struct space {
  form kind;
  std::uint32_t dimensions;
  std::uint64_t most_items, global[3], local[3];
};

struct callback {
  void *object;
  void (*call)(void *object, const void *data) noexcept;
  void (*destroy)(void *object) noexcept;
};

// Each returns a sycl::errc. A failure's message, and an answer that is text, come from __anywarpSyclMessage.
extern "C" {
const char *__anywarpSyclMessage() noexcept;
unsigned __anywarpSyclDeviceCount(std::size_t *) noexcept;
unsigned __anywarpSyclDeviceHas(std::size_t device, aspect, bool *) noexcept;
unsigned __anywarpSyclDeviceNumber(std::size_t device, const char *name, std::uint64_t *) noexcept;
unsigned __anywarpSyclDeviceText(std::size_t device, const char *name) noexcept;
unsigned __anywarpSyclKernelIds(const void **, std::size_t *count) noexcept;
unsigned __anywarpSyclKernelName(const void *id) noexcept;
unsigned __anywarpSyclResidentGroups(const void *id, std::size_t device, unsigned items, std::size_t local_bytes,
                                     std::uint64_t *) noexcept;
unsigned __anywarpSyclKernelNumber(const void *id, std::size_t device, const char *name, std::uint64_t *) noexcept;

unsigned __anywarpSyclAllocate(std::size_t device, std::uint64_t context, std::size_t kind, std::size_t bytes,
                               std::size_t alignment, void **) noexcept;
unsigned __anywarpSyclFree(void *) noexcept;
unsigned __anywarpSyclFindAllocation(const void *, std::uint64_t context, std::size_t *kind,
                                     std::size_t *device) noexcept;
unsigned __anywarpSyclVariable(const void *on_host, std::size_t device, void **) noexcept;
unsigned __anywarpSyclCreateBuffer(std::size_t bytes, const void *memory, buffer **) noexcept;
unsigned __anywarpSyclCreateSubBuffer(buffer *, std::size_t offset, std::size_t bytes, buffer **) noexcept;
unsigned __anywarpSyclWaitForBuffer(buffer *) noexcept;
unsigned __anywarpSyclReleaseBuffer(buffer *) noexcept;
unsigned __anywarpSyclIsBufferWritten(buffer *, bool *) noexcept;
unsigned __anywarpSyclHostAddress(buffer *, void **) noexcept;
unsigned __anywarpSyclAccessOnHost(buffer *, const access &, host_access **) noexcept;
unsigned __anywarpSyclReleaseHostAccess(host_access *) noexcept;

unsigned __anywarpSyclCreateQueue(std::size_t device, bool in_order, bool profiled, queue **) noexcept;
unsigned __anywarpSyclReleaseQueue(queue *) noexcept;
unsigned __anywarpSyclWaitForQueue(queue *) noexcept;
unsigned __anywarpSyclIsQueueEmpty(queue *, bool *) noexcept;
unsigned __anywarpSyclBeginGroup(queue *, group **) noexcept;
unsigned __anywarpSyclAbandonGroup(group *) noexcept;
unsigned __anywarpSyclSubmitGroup(group *, event **) noexcept;
unsigned __anywarpSyclDependOn(group *, event *) noexcept;
unsigned __anywarpSyclMakeBarrier(group *) noexcept;
unsigned __anywarpSyclRequire(group *, buffer *, const access &, void **) noexcept;
unsigned __anywarpSyclResolvePlaceholder(group *, std::uint64_t held, const void *address) noexcept;
unsigned __anywarpSyclReserveLocal(group *, std::size_t bytes, std::size_t alignment, std::size_t *offset) noexcept;
unsigned __anywarpSyclScratch(group *, const void *contents, std::size_t bytes, void **) noexcept;
unsigned __anywarpSyclLaunch(group *, const void *stub, const space &, const void *body, std::size_t bytes) noexcept;
unsigned __anywarpSyclCopy(group *, const block &to, const block &from) noexcept;
unsigned __anywarpSyclFill(group *, const block &, const void *pattern, std::size_t bytes) noexcept;
unsigned __anywarpSyclPrefetch(group *, const void *, std::size_t bytes) noexcept;
unsigned __anywarpSyclReadBack(group *, const void *, std::size_t bytes, callback) noexcept;
unsigned __anywarpSyclHostTask(group *, callback, std::size_t object_bytes) noexcept;
unsigned __anywarpSyclReleaseEvent(event *) noexcept;
unsigned __anywarpSyclWaitForEvent(event *) noexcept;
unsigned __anywarpSyclIsEventComplete(event *, bool *) noexcept;
unsigned __anywarpSyclEventTime(event *, std::size_t moment, std::uint64_t *) noexcept;
}

[[noreturn]] inline void fail(unsigned code);

inline void check(unsigned code) {
  if (code != 0) fail(code);
}

// Calls an entry whose last parameter takes its answer.
template <class Answer, class Entry, class... Arguments> Answer ask(Entry *entry, const Arguments &...arguments) {
  Answer answer;
  check(entry(arguments..., &answer));
  return answer;
}

inline std::string text(unsigned code) {
  check(code);
  return __anywarpSyclMessage();
}

// Hands the runtime a function of one `const void *`.
template <class Function> callback hand_over(Function function) {
  return {new Function(std::move(function)),
          [](void *object, const void *data) noexcept { (*static_cast<Function *>(object))(data); },
          [](void *object) noexcept { delete static_cast<Function *>(object); }};
}
} // namespace runtime

// The way in to the private parts of SYCL's classes. Each keeps them in a member named `state_`.
struct inside {
  template <class Object> static auto &of(Object &object) { return object.state_; }
  template <class Object, class... Arguments> static Object make(Arguments &&...arguments) {
    return Object(std::forward<Arguments>(arguments)...);
  }
};

namespace bases {
// Copies of such an object are equal, and hash alike.
template <class Object> struct compared_by_state {
  friend bool operator==(const Object &a, const Object &b) { return inside::of(a) == inside::of(b); }
  friend bool operator!=(const Object &a, const Object &b) { return !(a == b); }
};
} // namespace bases
struct hash_of_state {
  template <class Object> std::size_t operator()(const Object &object) const {
    return std::hash<std::decay_t<decltype(inside::of(object))>>()(inside::of(object));
  }
};

// Has one address for each type, complete or not.
template <class> inline char type_key;

// Keeps a template parameter from being deduced.
template <class T> using given = typename std::enable_if<true, T>::type;

} // namespace sycl::detail

namespace sycl {
// The others are named so that programs can compare with them.
enum class backend { ext_anywarp, opencl, ext_oneapi_level_zero, ext_oneapi_cuda, ext_oneapi_hip };
#define SYCL_EXT_ANYWARP_BACKEND_ANYWARP 1

inline std::ostream &operator<<(std::ostream &stream, backend which) {
  const char *names[] = {"ext_anywarp", "opencl", "ext_oneapi_level_zero", "ext_oneapi_cuda", "ext_oneapi_hip"};
  return stream << names[static_cast<int>(which)];
}

namespace detail::bases {
struct on_our_backend {
  backend get_backend() const noexcept { return backend::ext_anywarp; }
};
} // namespace detail::bases
} // namespace sycl
