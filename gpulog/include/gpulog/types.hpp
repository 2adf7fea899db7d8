// How each type of argument is described in its site's entry, and copied into a record.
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

enum : unsigned {
  WORD_BYTES = 8,
  STRING_BYTES = 64,  // that are kept of a string that is passed by pointer
};

GPULOG_HD constexpr u64 words_for(u64 bytes) { return (bytes + WORD_BYTES - 1) / WORD_BYTES; }

// The numbers of the types and shapes are part of the file format.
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

// The description of one argument.
struct Field {
  int type;  // of its elements
  int shape;
  unsigned count;  // of its elements; 0 for a list, whose count is in each record
  unsigned bytes;  // that it takes in the fixed part of a record

  GPULOG_HD constexpr unsigned element_bytes() const {
    if (type == INT8 || type == UINT8 || type == BOOL) return 1;
    if (type == INT16 || type == UINT16 || type == FLOAT16 || type == BFLOAT16) return 2;
    if (type == INT32 || type == UINT32 || type == FLOAT32) return 4;
    return 8;
  }
};

// field(Tag<T>{}) describes type T. The tag lets overloads be chosen without a value, and without conversions.
template <class T>
struct Tag {};

template <class T>
GPULOG_HD constexpr Field field(Tag<T>);

// Describes n of an element, as a vector or an array. Several structs are one longer struct.
GPULOG_HD constexpr Field repeated(Field element, int shape, unsigned n) {
  return {element.type, element.shape == STRUCT ? STRUCT : shape, element.count * n, element.bytes * n};
}

// Describes an integer by its size and sign, which for some types depend on the platform.
template <class T>
GPULOG_HD constexpr Field integer() {
  constexpr bool is_signed = T(-1) < T(1);
  if (sizeof(T) == 1) return {is_signed ? INT8 : UINT8, SCALAR, 1, 1};
  if (sizeof(T) == 2) return {is_signed ? INT16 : UINT16, SCALAR, 1, 2};
  if (sizeof(T) == 4) return {is_signed ? INT32 : UINT32, SCALAR, 1, 4};
  return {is_signed ? INT64 : UINT64, SCALAR, 1, 8};
}

// Defines the overload of field() for one type.
#define GPULOG_FIELD_(T, ...) \
  GPULOG_HD constexpr Field field(Tag<T>) { return __VA_ARGS__; }

GPULOG_FIELD_(char, integer<char>())
GPULOG_FIELD_(signed char, integer<signed char>())
GPULOG_FIELD_(short, integer<short>())
GPULOG_FIELD_(int, integer<int>())
GPULOG_FIELD_(long, integer<long>())
GPULOG_FIELD_(long long, integer<long long>())
GPULOG_FIELD_(unsigned char, integer<unsigned char>())
GPULOG_FIELD_(unsigned short, integer<unsigned short>())
GPULOG_FIELD_(unsigned, integer<unsigned>())
GPULOG_FIELD_(unsigned long, integer<unsigned long>())
GPULOG_FIELD_(unsigned long long, integer<unsigned long long>())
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

// CUDA's vector types. CUDA 13 deprecates the names of those with 32 bytes, such as double4, so aggregate() finds them
// by their members.
#if defined(__CUDACC__) || defined(__VECTOR_TYPES_H__)
#define GPULOG_VECTOR_(V, T, n) GPULOG_FIELD_(V, repeated(field(Tag<T>{}), VECTOR, n))
#define GPULOG_VECTORS_TO_3_(V, T) GPULOG_VECTOR_(V##1, T, 1) GPULOG_VECTOR_(V##2, T, 2) GPULOG_VECTOR_(V##3, T, 3)
#define GPULOG_VECTORS_TO_4_(V, T) GPULOG_VECTORS_TO_3_(V, T) GPULOG_VECTOR_(V##4, T, 4)
GPULOG_VECTORS_TO_4_(char, signed char)
GPULOG_VECTORS_TO_4_(uchar, unsigned char)
GPULOG_VECTORS_TO_4_(short, short)
GPULOG_VECTORS_TO_4_(ushort, unsigned short)
GPULOG_VECTORS_TO_4_(int, int)
GPULOG_VECTORS_TO_4_(uint, unsigned)
GPULOG_VECTORS_TO_4_(float, float)
GPULOG_VECTORS_TO_3_(long, long)
GPULOG_VECTORS_TO_3_(ulong, unsigned long)
GPULOG_VECTORS_TO_3_(longlong, long long)
GPULOG_VECTORS_TO_3_(ulonglong, unsigned long long)
GPULOG_VECTORS_TO_3_(double, double)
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

// The fixed part of a record has a list's count, and its elements are the record's Tail.
template <class T>
GPULOG_HD constexpr Field field(Tag<List<T>>) {
  static_assert(field(Tag<T>{}).bytes == sizeof(T), "gpulog: a list of strings cannot be logged");
  return {field(Tag<T>{}).type, LIST, 0, WORD_BYTES};
}

// Never defined. A call compiles only if its four arguments have one type.
template <class Member>
GPULOG_HD Member common_type(Member, Member, Member, Member);

// aggregate<T>(0) describes a struct. This overload needs members x, y, z and w of one type, and wins if T has them.
template <class T, class Member = decltype(common_type(T{}.x, T{}.y, T{}.z, T{}.w))>
GPULOG_HD constexpr Field aggregate(int) {
  if (sizeof(T) == 4 * sizeof(Member)) return repeated(field(Tag<Member>{}), VECTOR, 4);
  return {UINT8, STRUCT, sizeof(T), sizeof(T)};
}

template <class T>
GPULOG_HD constexpr Field aggregate(long) {
  return {UINT8, STRUCT, sizeof(T), sizeof(T)};
}

// Any type that has no overload above.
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

// Copies an argument into the fixed part of a record, which starts as zeros.
template <class T>
GPULOG_HD inline void put(unsigned char *to, const T &value) {
  constexpr Field described = field(Tag<T>{});
  constexpr bool points_to_string = described.shape == STRING && described.bytes != sizeof(T);
  if constexpr (points_to_string) {
    const char *text = value ? value : "(null)";
    for (int i = 0; i < int(STRING_BYTES) && text[i]; i++) to[i] = text[i];
  } else {
    memcpy(to, (const void *)&value, sizeof(T));
  }
}

template <class T>
GPULOG_HD inline void put(unsigned char *to, const List<T> &list) {
  const u64 elements = list.count * (sizeof(T) / field(Tag<T>{}).element_bytes());
  memcpy(to, &elements, sizeof elements);
}

// The elements of a list, which follow the fixed part of a record.
struct Tail {
  const unsigned char *data;
  u64 bytes;

  // Returns word i, with zeros past the end. It reads single bytes, since data may have any alignment.
  GPULOG_HD u64 word(u64 i) const {
    u64 result = 0;
    for (u64 byte = 0; byte < WORD_BYTES && WORD_BYTES * i + byte < bytes; byte++) {
      result |= u64(data[WORD_BYTES * i + byte]) << 8 * byte;
    }
    return result;
  }
};

// Sets tail if the argument is a list.
template <class T>
GPULOG_HD inline void find_tail(Tail &, const T &) {}

template <class T>
GPULOG_HD inline void find_tail(Tail &tail, const List<T> &list) {
  // A count that is huge, or was negative, is cut to one that is still too large but cannot overflow.
  constexpr u64 too_many = 1 << 20;
  const u64 count = list.count < too_many ? list.count : too_many;
  tail = {(const unsigned char *)list.data, count * sizeof(T)};
}

}  // namespace detail
}  // namespace gpulog
#endif
