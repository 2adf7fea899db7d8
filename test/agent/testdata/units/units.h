// Tests of the library's inner functions. They are built into a copy of it.
#ifndef UNITS_H
#define UNITS_H

#include "base/base.h"

// Defines a function that the program runs when its name is the first argument. It gets the rest.
#define UNIT(name) EXPORT void unit_##name(char **arguments)

void expect_equal(const char *what, int line, long long got, long long want);
#define EXPECT_EQUAL(what, got, want) expect_equal(what, __LINE__, (long long)(got), (long long)(want))
#define EXPECT(condition) EXPECT_EQUAL(#condition, !!(condition), true)

#endif
