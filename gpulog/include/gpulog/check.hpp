// Checks a printf format against the types of its arguments, at compile time.
#ifndef GPULOG_CHECK_HPP
#define GPULOG_CHECK_HPP

#include "types.hpp"

namespace gpulog {
namespace detail {

enum Verdict { MATCHES, TOO_FEW, TOO_MANY, WRONG_TYPE, UNKNOWN_CONVERSION };

GPULOG_HD constexpr bool is_one_of(char c, const char *set) {
  for (; *set; set++) {
    if (*set == c) return true;
  }
  return false;
}

// Whether a conversion can print a field. A wide one has a length modifier for 64 bits, such as the l of %ld.
GPULOG_HD constexpr bool suits(char conversion, bool wide, Field argument) {
  if (argument.shape == STRING) return conversion == 's' && !wide;
  if (argument.shape == STRUCT) return conversion == 's';
  if (argument.type == POINTER) return conversion == 'p';

  const bool is_float = argument.type >= FLOAT16 && argument.type <= FLOAT64;
  if (is_float) return is_one_of(conversion, "aAeEfFgG");

  if (argument.element_bytes() == 8) return wide && is_one_of(conversion, "diouxX");
  return !wide && is_one_of(conversion, "cdiouxX");
}

GPULOG_HD constexpr Verdict check_format(const char *format, const Field *arguments, unsigned count) {
  unsigned used = 0;
  for (const char *c = format; *c; c++) {
    if (*c != '%') continue;
    c++;
    if (*c == '%') continue;

    // Flags, width and precision. Each * takes an int.
    for (; is_one_of(*c, "-+ #0123456789.*"); c++) {
      if (*c != '*') continue;
      if (used == count) return TOO_FEW;
      if (arguments[used].shape != SCALAR || !suits('d', false, arguments[used])) return WRONG_TYPE;
      used++;
    }

    bool wide = false;
    for (; is_one_of(*c, "hljzt"); c++) wide = *c != 'h';

    if (!is_one_of(*c, "cdiouxXaAeEfFgGsp")) return UNKNOWN_CONVERSION;
    if (used == count) return TOO_FEW;
    if (!suits(*c, wide, arguments[used])) return WRONG_TYPE;
    used++;
  }
  return used == count ? MATCHES : TOO_MANY;
}

}  // namespace detail
}  // namespace gpulog
#endif
