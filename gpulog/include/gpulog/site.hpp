// Turns a call site into its dictionary entry, and checks its format, at compile time.
#ifndef GPULOG_SITE_HPP
#define GPULOG_SITE_HPP

#include "types.hpp"

namespace gpulog {
namespace detail {

enum Kind { LINE, VALUE, COUNTER, GAUGE, TIMER, PROBE };

struct Source {
  int level, kind;
  const char *file;
  unsigned line;
  const char *verbatim;  // goes before the format, with its percent signs as text
  const char *format;
};

GPULOG_HD constexpr u64 mix(u64 h, u64 word) {
  h = (h ^ word) * 0x9e3779b97f4a7c15ULL;
  return h ^ h >> 32;
}

GPULOG_HD constexpr u64 hash(const char *s, u64 h) {
  while (*s) h = mix(h, (unsigned char)*s++);
  return h | 1;  // 0 marks an empty slot
}

GPULOG_HD constexpr bool among(char c, const char *set) {
  while (*set && *set != c) set++;
  return *set != 0;
}

// The arguments of a site, and where each lies in a record.
template <unsigned N>
struct Layout {
  Field fields[N + 1];
  unsigned offsets[N + 1], words;
  bool has_list, list_is_last;
};

template <class... Args>
GPULOG_HD constexpr Layout<sizeof...(Args)> layout() {
  Layout<sizeof...(Args)> l{{field(Tag<Args>{})...}, {}, 0, false, true};
  unsigned at = 0;
  for (unsigned i = 0; i != sizeof...(Args); i++) {
    unsigned align = l.fields[i].shape == LIST ? 8 : l.fields[i].element();
    l.offsets[i] = (at + align - 1) / align * align;
    at = l.offsets[i] + l.fields[i].bytes;
    if (l.has_list) l.list_is_last = false;
    if (l.fields[i].shape == LIST) l.has_list = true;
  }
  l.words = (at + 7) / 8;
  return l;
}

enum Verdict { MATCHES, TOO_FEW, TOO_MANY, WRONG_TYPE, UNKNOWN_CONVERSION };

GPULOG_HD constexpr bool suits(char conversion, bool wide, Field f) {
  if (f.shape == STRING) return conversion == 's' && !wide;
  if (f.shape == STRUCT) return conversion == 's';
  if (f.type == POINTER) return conversion == 'p';
  if (f.type >= FLOAT16 && f.type <= FLOAT64) return among(conversion, "aAeEfFgG");
  return among(conversion, wide ? "diouxX" : "cdiouxX") && wide == (f.element() == 8);
}

template <unsigned N>
GPULOG_HD constexpr Verdict check(const char *s, const Layout<N> &l) {
  unsigned used = 0;
  while (*s) {
    if (*s++ != '%') continue;
    if (*s == '%') {
      s++;
      continue;
    }
    for (; among(*s, "-+ #0123456789.*"); s++) {
      if (*s != '*') continue;
      if (used == N) return TOO_FEW;
      if (l.fields[used].shape != SCALAR || !suits('d', false, l.fields[used++])) return WRONG_TYPE;
    }
    bool wide = false;
    for (; among(*s, "hljzt"); s++) wide = *s != 'h';
    if (!among(*s, "cdiouxXaAeEfFgGsp")) return UNKNOWN_CONVERSION;
    if (used == N) return TOO_FEW;
    if (!suits(*s++, wide, l.fields[used++])) return WRONG_TYPE;
  }
  return used == N ? MATCHES : TOO_MANY;
}

// Writes a site's texts from byte `at` of words, or only measures them, and returns their end.
GPULOG_HD constexpr unsigned texts(const Source &s, u64 *words, unsigned at) {
  const char *parts[] = {s.file, s.verbatim, s.format};
  for (int part = 0; part < 3; part++) {
    for (const char *c = parts[part]; *c; c++) {
      for (int n = part == 1 && *c == '%' ? 2 : 1; n > 0; n--, at++) {
        if (words) words[at / 8] |= u64((unsigned char)*c) << at % 8 * 8;
      }
    }
    if (part != 1) at++;
  }
  return at;
}

// gpulog_term, which cannot run at compile time.
GPULOG_HD constexpr u64 term(u64 pos, u64 word) {
  const u64 a = word ^ GPULOG_SALT, b = (2 * pos + 1) * GPULOG_STEP, half = 0xffffffff;
  const u64 middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
  return ((a >> 32) * (b >> 32) + (middle >> 32) + (((a & half) * (b >> 32) + (middle & half)) >> 32)) ^ a * b;
}

// A site's whole frame, which a kernel has only to copy. Word 2 is the id, a hash of what follows.
template <unsigned N>
struct Entry {
  u64 words[N];
  enum : unsigned { size = N };
};

template <class Site, class... Args>
GPULOG_HD constexpr auto entry() {
  constexpr Source s = Site::source();
  constexpr auto l = layout<Args...>();
  constexpr unsigned n = sizeof...(Args);
  constexpr Verdict verdict = s.kind == LINE ? check(s.format, l) : MATCHES;
  static_assert(verdict != TOO_FEW, "gpulog: the format needs more arguments");
  static_assert(verdict != TOO_MANY, "gpulog: the format has too many arguments");
  static_assert(verdict != WRONG_TYPE, "gpulog: an argument's type does not suit its conversion");
  static_assert(verdict != UNKNOWN_CONVERSION, "gpulog: the format has an unknown conversion");
  static_assert(l.list_is_last, "gpulog: a list must be the last argument");
  static_assert(l.words <= GPULOG_RECORD_WORDS, "gpulog: a record holds at most 1,024 bytes");
  static_assert(s.kind == LINE || s.kind == PROBE || (l.fields[0].shape == SCALAR && l.fields[0].type != POINTER),
                "gpulog: a value must be one number");

  Entry<(texts(s, nullptr, 8 * (4 + n)) + 7) / 8> e{};
  static_assert(e.size <= 1024, "gpulog: the format is too long");
  e.words[3] = s.line | u64(s.level) << 32 | u64(s.kind) << 40 | u64(n) << 48;
  for (unsigned i = 0; i != n; i++) {
    e.words[4 + i] = l.fields[i].type | l.fields[i].shape << 8 | u64(l.fields[i].count) << 16 | u64(l.offsets[i]) << 32;
  }
  texts(s, e.words, 8 * (4 + n));
  u64 id = 0;
  for (u64 word : e.words) id = mix(id, word);
  e.words[2] = id | 1;
  e.words[1] = gpulog_header(0, e.size, GPULOG_SITE_FRAME);
  for (unsigned i = 1; i < e.size; i++) e.words[0] += term(i, e.words[i]);
  return e;
}

}  // namespace detail
}  // namespace gpulog
#endif
