// How each type of argument travels in a record.
#ifndef GPULOG_TYPES_HPP
#define GPULOG_TYPES_HPP

#include "format.h"

#ifndef __CUDACC_RTC__
#include <string.h>
#endif

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace gpulog {

template <class T>
struct List {
  const T *data;
  gpulog_u64 count;
};

// Logs count elements from data. It must be the last argument.
template <class T>
GPULOG_HD List<T> list(const T *data, gpulog_u64 count) {
  return {data, count};
}

namespace detail {

using u64 = gpulog_u64;

enum Type {
  INT8,
  INT16,
  INT32,
  INT64,
  UINT8,
  UINT16,
  UINT32,
  UINT64,
  FLOAT16,
  BFLOAT16,
  FLOAT32,
  FLOAT64,
  BOOL,
  POINTER
};
enum Shape { SCALAR, VECTOR, ARRAY, LIST, STRING, STRUCT };

// Bytes kept of a string that is passed by pointer.
enum { STRING_BYTES = 64 };

struct Field {
  int type, shape;
  unsigned count, bytes;
  GPULOG_HD constexpr unsigned element() const {
    return type <= UINT64 ? 1U << type % 4 : type <= BFLOAT16 ? 2 : type == FLOAT32 ? 4 : type == BOOL ? 1 : 8;
  }
};

template <class T>
struct Tag {};

template <class T>
GPULOG_HD constexpr Field field(Tag<T>);

GPULOG_HD constexpr Field repeated(Field f, int shape, unsigned n) {
  return {f.type, f.shape == STRUCT ? STRUCT : shape, f.count * n, f.bytes * n};
}

#define GPULOG_FIELD_(T, ...) \
  GPULOG_HD constexpr Field field(Tag<T>) { return __VA_ARGS__; }
#define GPULOG_INTEGER_(T) \
  GPULOG_FIELD_(T, {(T(-1) < T(1) ? INT8 : UINT8) + (sizeof(T) == 8 ? 3 : int(sizeof(T)) / 2), SCALAR, 1, sizeof(T)})
GPULOG_INTEGER_(char)
GPULOG_INTEGER_(short)
GPULOG_INTEGER_(int)
GPULOG_INTEGER_(long)
GPULOG_FIELD_(signed char, {INT8, SCALAR, 1, 1})
GPULOG_FIELD_(long long, {INT64, SCALAR, 1, 8})
GPULOG_FIELD_(unsigned char, {UINT8, SCALAR, 1, 1})
GPULOG_FIELD_(unsigned short, {UINT16, SCALAR, 1, 2})
GPULOG_FIELD_(unsigned, {UINT32, SCALAR, 1, 4})
GPULOG_FIELD_(unsigned long, {UINT64, SCALAR, 1, 8})
GPULOG_FIELD_(unsigned long long, {UINT64, SCALAR, 1, 8})
GPULOG_FIELD_(bool, {BOOL, SCALAR, 1, 1})
GPULOG_FIELD_(float, {FLOAT32, SCALAR, 1, 4})
GPULOG_FIELD_(double, {FLOAT64, SCALAR, 1, 8})
GPULOG_FIELD_(__half, {FLOAT16, SCALAR, 1, 2})
GPULOG_FIELD_(__half2, {FLOAT16, VECTOR, 2, 4})
GPULOG_FIELD_(__nv_bfloat16, {BFLOAT16, SCALAR, 1, 2})
GPULOG_FIELD_(__nv_bfloat162, {BFLOAT16, VECTOR, 2, 4})
GPULOG_FIELD_(decltype(nullptr), {POINTER, SCALAR, 1, 8})
GPULOG_FIELD_(char *, {UINT8, STRING, STRING_BYTES, STRING_BYTES})
GPULOG_FIELD_(const char *, {UINT8, STRING, STRING_BYTES, STRING_BYTES})

#if defined(__CUDACC__) || defined(__VECTOR_TYPES_H__)
#define GPULOG_VECTOR_(V, T, n) GPULOG_FIELD_(V, repeated(field(Tag<T>{}), VECTOR, n))
#define GPULOG_VECTORS_(V, T) GPULOG_VECTOR_(V##1, T, 1) GPULOG_VECTOR_(V##2, T, 2) GPULOG_VECTOR_(V##3, T, 3)
#define GPULOG_NARROW_(V, T) GPULOG_VECTORS_(V, T) GPULOG_VECTOR_(V##4, T, 4)
// CUDA 13 deprecates the names of the 32-byte vectors, so they are matched by their members below.
GPULOG_NARROW_(char, signed char)
GPULOG_NARROW_(uchar, unsigned char)
GPULOG_NARROW_(short, short)
GPULOG_NARROW_(ushort, unsigned short)
GPULOG_NARROW_(int, int)
GPULOG_NARROW_(uint, unsigned)
GPULOG_NARROW_(float, float)
GPULOG_VECTORS_(long, long)
GPULOG_VECTORS_(ulong, unsigned long)
GPULOG_VECTORS_(longlong, long long)
GPULOG_VECTORS_(ulonglong, unsigned long long)
GPULOG_VECTORS_(double, double)
GPULOG_VECTOR_(dim3, unsigned, 3)
#endif

template <class T>
GPULOG_HD constexpr Field field(Tag<T *>) {
  return {POINTER, SCALAR, 1, 8};
}
template <size_t N>
GPULOG_HD constexpr Field field(Tag<char[N]>) {
  return {UINT8, STRING, N, N};
}
template <class T, size_t N>
GPULOG_HD constexpr Field field(Tag<T[N]>) {
  static_assert(field(Tag<T>{}).bytes == sizeof(T), "gpulog: an array of strings cannot be logged");
  return repeated(field(Tag<T>{}), ARRAY, N);
}
template <class T>
GPULOG_HD constexpr Field field(Tag<List<T>>) {
  static_assert(field(Tag<T>{}).bytes == sizeof(T), "gpulog: a list of strings cannot be logged");
  return {field(Tag<T>{}).type, LIST, 0, 8};
}

template <class M>
GPULOG_HD M same(M, M, M, M);  // whether four members have one type

template <class T, class M = decltype(same(T{}.x, T{}.y, T{}.z, T{}.w))>
GPULOG_HD constexpr Field aggregate(int) {
  return sizeof(T) == 4 * sizeof(M) ? repeated(field(Tag<M>{}), VECTOR, 4) : Field{UINT8, STRUCT, sizeof(T), sizeof(T)};
}
template <class T>
GPULOG_HD constexpr Field aggregate(long) {
  return {UINT8, STRUCT, sizeof(T), sizeof(T)};
}

template <class T>
GPULOG_HD constexpr Field field(Tag<T>) {
  if constexpr (__is_enum(T)) {
    return field(Tag<__underlying_type(T)>{});
  } else {
    static_assert(__is_trivially_copyable(T), "gpulog: only plain data can be logged");
    return aggregate<T>(0);
  }
}

template <class T>
GPULOG_HD constexpr Field field(Tag<volatile T>) {
  return field(Tag<T>{});
}

// put copies an argument into the fixed part of a record, which starts as zeros.
template <class T>
GPULOG_HD inline void put(unsigned char *to, const T &value) {
  if constexpr (field(Tag<T>{}).shape == STRING && !(field(Tag<T>{}).bytes == sizeof(T))) {
    const char *s = value ? value : "(null)";
    for (int i = 0; i < STRING_BYTES && s[i]; i++) to[i] = s[i];
  } else {
    memcpy(to, (const void *)&value, sizeof(T));
  }
}
template <class T>
GPULOG_HD inline void put(unsigned char *to, const List<T> &list) {
  u64 count = list.count * (sizeof(T) / field(Tag<T>{}).element());
  memcpy(to, &count, 8);
}

// The elements of a list, which follow the fixed part.
struct Tail {
  const unsigned char *data;
  u64 bytes;
  GPULOG_HD u64 word(u64 i) const {
    u64 w = 0;
    for (u64 b = 0; b < 8 && 8 * i + b < bytes; b++) w |= u64(data[8 * i + b]) << 8 * b;
    return w;
  }
};

template <class T>
GPULOG_HD inline void find_tail(Tail &, const T &) {}
template <class T>
GPULOG_HD inline void find_tail(Tail &tail, const List<T> &list) {
  // A count that is too large, or was negative, stays too large and cannot overflow.
  tail = {(const unsigned char *)list.data, (list.count < 1 << 20 ? list.count : 1 << 20) * sizeof(T)};
}

}  // namespace detail
}  // namespace gpulog
#endif
