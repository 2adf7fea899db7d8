// Turns a call site into its dictionary entry at compile time. docs/format.md has the layout.
#ifndef GPULOG_SITE_HPP
#define GPULOG_SITE_HPP

#include "check.hpp"
#include "types.hpp"

namespace gpulog {
namespace detail {

// The numbers of the kinds are part of the file format.
enum Kind { LINE, VALUE, COUNTER, GAUGE, TIMER, PROBE };

// What the source code says at a site. The macros make a type for each site, whose source() returns this.
struct Source {
  int level;
  int kind;
  const char *file;
  unsigned line;
  const char *prefix;  // goes before the format, and its percent signs are only text
  const char *format;
};

GPULOG_HD constexpr u64 mix(u64 state, u64 word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15ULL;
  return state ^ state >> 32;
}

// Makes a hash fit to be a key in the device's table, where 0 marks an empty slot.
GPULOG_HD constexpr u64 as_key(u64 state) { return state | 1; }

GPULOG_HD constexpr u64 hash(const char *text, u64 seed) {
  u64 state = seed;
  for (; *text; text++) state = mix(state, (unsigned char)*text);
  return as_key(state);
}

// The N arguments of a site, and where each lies in a record. The arrays have a spare element, since N may be 0.
template <unsigned N>
struct Layout {
  Field fields[N + 1];
  unsigned offsets[N + 1] = {};  // in bytes
  unsigned words = 0;            // in the fixed part of a record
  bool has_list = false;
  bool list_is_last = true;
};

template <class... Args>
GPULOG_HD constexpr Layout<sizeof...(Args)> layout_of() {
  Layout<sizeof...(Args)> layout{{field(Tag<Args>{})...}};
  unsigned end = 0;
  for (unsigned i = 0; i != sizeof...(Args); i++) {
    const Field argument = layout.fields[i];
    const unsigned alignment = argument.shape == LIST ? WORD_BYTES : argument.element_bytes();
    layout.offsets[i] = (end + alignment - 1) / alignment * alignment;
    end = layout.offsets[i] + argument.bytes;
    if (layout.has_list) layout.list_is_last = false;
    if (argument.shape == LIST) layout.has_list = true;
  }
  layout.words = words_for(end);
  return layout;
}

// Packs text into words that start as zeros. With null for those, it only counts the bytes.
struct TextWriter {
  u64 *words;
  unsigned end;  // in bytes

  GPULOG_HD constexpr void add(char c) {
    if (words) words[end / WORD_BYTES] |= u64((unsigned char)c) << end % WORD_BYTES * 8;
    end++;
  }

  GPULOG_HD constexpr void add_terminated(const char *text) {
    for (; *text; text++) add(*text);
    add('\0');
  }

  GPULOG_HD constexpr void add_escaped(const char *text) {
    for (; *text; text++) {
      if (*text == '%') add('%');
      add(*text);
    }
  }
};

// Writes a site's file and format from word `first` on, or only measures them. It returns the word after their end.
GPULOG_HD constexpr unsigned write_texts(const Source &source, u64 *words, unsigned first) {
  TextWriter writer{words, first * WORD_BYTES};
  writer.add_terminated(source.file);
  writer.add_escaped(source.prefix);
  writer.add_terminated(source.format);
  return words_for(writer.end);
}

// The high half of a 128-bit product, by long multiplication.
GPULOG_HD constexpr u64 multiply_high(u64 a, u64 b) {
  constexpr u64 low_bits = 0xffffffff;
  const u64 a_low = a & low_bits;
  const u64 a_high = a >> 32;
  const u64 b_low = b & low_bits;
  const u64 b_high = b >> 32;
  const u64 first_middle = a_high * b_low + (a_low * b_low >> 32);
  const u64 second_middle = a_low * b_high + (first_middle & low_bits);
  return a_high * b_high + (first_middle >> 32) + (second_middle >> 32);
}

// The same as gpulog_term(), which cannot run at compile time.
GPULOG_HD constexpr u64 checksum_term(u64 pos, u64 word) {
  const u64 salted = word ^ GPULOG_SALT;
  const u64 key = (2 * pos + 1) * GPULOG_STEP;
  return multiply_high(salted, key) ^ salted * key;
}

// The words of an entry.
enum : unsigned {
  ENTRY_CHECKSUM,
  ENTRY_HEADER,
  ENTRY_ID,      // a hash of all that follows; the frame's body starts here
  ENTRY_SOURCE,  // the line, the level, the kind and the number of fields
  ENTRY_FIELDS,  // a word for each field, and then the texts
};

enum : unsigned { MOST_ENTRY_WORDS = 1024 };

// A site's whole frame, which a kernel has only to copy.
template <unsigned N>
struct Entry {
  u64 words[N];
  enum : unsigned { size = N };
};

// Fills in an entry's id, header and checksum. Frames in a dictionary are all sealed as if at position 0.
GPULOG_HD constexpr void seal(u64 *words, unsigned size) {
  u64 id = 0;
  for (unsigned i = 0; i < size; i++) id = mix(id, words[i]);
  words[ENTRY_ID] = as_key(id);
  words[ENTRY_HEADER] = gpulog_header(0, size, GPULOG_SITE_FRAME);
  for (unsigned i = ENTRY_HEADER; i < size; i++) words[ENTRY_CHECKSUM] += checksum_term(i, words[i]);
}

// Returns a site's entry, or stops the compilation if its arguments are wrong.
template <class Site, class... Args>
GPULOG_HD constexpr auto entry() {
  constexpr Source source = Site::source();
  constexpr auto layout = layout_of<Args...>();
  constexpr unsigned count = sizeof...(Args);

  constexpr Verdict verdict = source.kind == LINE ? check_format(source.format, layout.fields, count) : MATCHES;
  static_assert(verdict != TOO_FEW, "gpulog: the format needs more arguments");
  static_assert(verdict != TOO_MANY, "gpulog: the format has too many arguments");
  static_assert(verdict != WRONG_TYPE, "gpulog: an argument's type does not suit its conversion");
  static_assert(verdict != UNKNOWN_CONVERSION, "gpulog: the format has an unknown conversion");
  static_assert(layout.list_is_last, "gpulog: a list must be the last argument");
  static_assert(layout.words <= GPULOG_RECORD_WORDS, "gpulog: a record holds at most 1,024 bytes");

  constexpr bool needs_number = source.kind != LINE && source.kind != PROBE;
  constexpr bool has_number = layout.fields[0].shape == SCALAR && layout.fields[0].type != POINTER;
  static_assert(!needs_number || has_number, "gpulog: a value must be one number");

  constexpr unsigned size = write_texts(source, nullptr, ENTRY_FIELDS + count);
  static_assert(size <= MOST_ENTRY_WORDS, "gpulog: the format is too long");

  Entry<size> result{};
  result.words[ENTRY_SOURCE] = source.line | u64(source.level) << 32 | u64(source.kind) << 40 | u64(count) << 48;
  for (unsigned i = 0; i != count; i++) {
    const Field argument = layout.fields[i];
    result.words[ENTRY_FIELDS + i] =
        argument.type | argument.shape << 8 | u64(argument.count) << 16 | u64(layout.offsets[i]) << 32;
  }
  write_texts(source, result.words, ENTRY_FIELDS + count);
  seal(result.words, size);
  return result;
}

}  // namespace detail
}  // namespace gpulog
#endif
