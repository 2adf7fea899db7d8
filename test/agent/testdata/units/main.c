// Runs one unit. If that checks anything, it ends by printing "passed" or exiting with 1.
#include <dlfcn.h>

#include "units.h"

static int checks;
static int failures;

void expect_equal(const char *what, int line, long long got, long long want) {
  ADD(checks, 1);
  if (got == want) return;
  ADD(failures, 1);
  printf("line %d: %s is %#llx, want %#llx\n", line, what, got, want);
}

EXPORT int main(int count, char **arguments) {
  char name[64];
  snprintf(name, sizeof name, "unit_%s", count > 1 ? arguments[1] : "");
  void (*unit)(char **) = dlsym(RTLD_DEFAULT, name);
  if (!unit) return 2;
  unit(arguments + 2);
  if (checks && !failures) puts("passed");
  return failures != 0;
}
