// The pure function of core/.
#include "core/core.h"
#include "units.h"

#define TRACE "0af7651916cd43dd8448eb211c80319c"
#define SPAN "b7ad6b7169203331"

UNIT(traceparents) {
  const u64 sampled = GL_IN_TRACE | GL_IN_SAMPLED_TRACE;
  const struct {
    const char *text;
    u64 id_bits;  // 0 if it is refused
  } cases[] = {
      {"00-" TRACE "-" SPAN "-01", sampled},
      {"00-" TRACE "-" SPAN "-02", GL_IN_TRACE},
      {"01-" TRACE "-" SPAN "-01-later", sampled},
      {"00-" TRACE "-" SPAN "-01-later", 0},
      {"01-" TRACE "-" SPAN "-01x", 0},
      {"ff-" TRACE "-" SPAN "-01", 0},
      {"00-" TRACE "-0000000000000000-01", 0},
      {"00-00000000000000000000000000000000-" SPAN "-01", 0},
      {"00-" TRACE "-B7AD6B7169203331-01", 0},
      {"00-" TRACE "-" SPAN "0-01", 0},
      {"00-" TRACE "-" SPAN, 0},
      {"", 0},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    struct gl_caller caller = {0};
    EXPECT_EQUAL(cases[i].text, gl_parse_traceparent(cases[i].text, &caller), cases[i].id_bits != 0);
    EXPECT_EQUAL(cases[i].text, caller.id_bits, cases[i].id_bits);
  }
}
