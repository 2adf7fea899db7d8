// The scenarios' kernels. A GPU runs this PTX, and the fake runs its twins in driver/kernels.c.
#include "program.h"

const char *const kernel_names[KERNELS] = {
    [EMPTY] = "empty", [SHAPED] = "shaped",         [SPIN] = "spin",
    [GATE] = "gate",   [READ_CLOCK] = "read_clock", [COPY_WORDS] = "copy_words",
    [FAULT] = "fault", [OTHER_SPIN] = "other_spin", [STEP] = "step",
    [DEEP] = "deep",
};

#define PREAMBLE ".version 7.0\n.target sm_75\n.address_size 64\n"

#define SPIN_PTX                            \
  "  .reg .b64 length, now, until;\n"       \
  "  .reg .pred early;\n"                   \
  "  ld.param.u64 length, [nanoseconds];\n" \
  "  mov.u64 now, %globaltimer;\n"          \
  "  add.u64 until, now, length;\n"         \
  "AGAIN:\n"                                \
  "  mov.u64 now, %globaltimer;\n"          \
  "  setp.lt.u64 early, now, until;\n"      \
  "  @early bra AGAIN;\n"

// Spins, and then multiplies a word by 31 and adds to it, so that the result depends on the order of the steps.
#define STEP_PARAMETERS "(.param .u64 nanoseconds, .param .u64 word, .param .u64 addend)"
#define STEP_PTX                               \
  SPIN_PTX                                     \
  "  .reg .b64 place, value, added;\n"         \
  "  ld.param.u64 place, [word];\n"            \
  "  ld.param.u64 added, [addend];\n"          \
  "  ld.volatile.global.u64 value, [place];\n" \
  "  mad.lo.u64 value, value, 31, added;\n"    \
  "  st.volatile.global.u64 [place], value;\n" \
  "  ret;\n"

const char kernels_ptx[] = PREAMBLE
    ".visible .entry empty() { ret; }\n"

    ".visible .entry shaped() {\n"
    "  .shared .align 4 .b8 words[1024];\n"
    "  .reg .b32 thread, offset, place;\n"
    "  mov.u32 thread, %tid.x;\n"
    "  shl.b32 offset, thread, 2;\n"
    "  mov.u32 place, words;\n"
    "  add.u32 place, place, offset;\n"
    "  st.volatile.shared.u32 [place], thread;\n"
    "  ret;\n"
    "}\n"

    ".visible .entry spin(.param .u64 nanoseconds) {\n" SPIN_PTX
    "  ret;\n}\n"

    ".visible .entry other_spin(.param .u64 nanoseconds) {\n" SPIN_PTX
    "  ret;\n}\n"

    ".visible .entry step" STEP_PARAMETERS " {\n" STEP_PTX
    "}\n"

    // It needs more stack than a context starts with. The store's place is not known, so the array has to stay.
    ".visible .entry deep() {\n"
    "  .local .align 4 .b8 words[2048];\n"
    "  .reg .b64 place, offset;\n"
    "  .reg .b32 value;\n"
    "  mov.u64 offset, %clock64;\n"
    "  and.b64 offset, offset, 2044;\n"
    "  mov.u64 place, words;\n"
    "  add.u64 place, place, offset;\n"
    "  mov.u32 value, %tid.x;\n"
    "  st.local.u32 [place], value;\n"
    "  ld.local.u32 value, [words];\n"
    "  and.b32 value, value, 1;\n"
    "  nanosleep.u32 value;\n"
    "  ret;\n"
    "}\n"

    ".visible .entry gate(.param .u64 word) {\n"
    "  .reg .b64 place, value, now, until;\n"
    "  .reg .pred closed, waiting;\n"
    "  ld.param.u64 place, [word];\n"
    "  mov.u64 now, %globaltimer;\n"
    "  add.u64 until, now, 8000000000;\n"
    "AGAIN:\n"
    "  ld.volatile.global.u64 value, [place];\n"
    "  mov.u64 now, %globaltimer;\n"
    "  setp.eq.u64 closed, value, 0;\n"
    "  setp.lt.and.u64 waiting, now, until, closed;\n"
    "  @waiting bra AGAIN;\n"
    "  ret;\n"
    "}\n"

    ".visible .entry fault() {\n"
    "  .reg .b64 nowhere;\n"
    "  mov.u64 nowhere, 8;\n"
    "  st.volatile.global.u64 [nowhere], nowhere;\n"
    "  ret;\n"
    "}\n"

    ".visible .entry read_clock(.param .u64 word) {\n"
    "  .reg .b64 place, now;\n"
    "  ld.param.u64 place, [word];\n"
    "  mov.u64 now, %globaltimer;\n"
    "  st.volatile.global.u64 [place], now;\n"
    "  ret;\n"
    "}\n"

    ".visible .entry copy_words(.param .u64 target, .param .u64 source, .param .u64 count) {\n"
    "  .reg .b64 to, from, left, value;\n"
    "  .reg .pred more;\n"
    "  ld.param.u64 to, [target];\n"
    "  ld.param.u64 from, [source];\n"
    "  ld.param.u64 left, [count];\n"
    "AGAIN:\n"
    "  ld.volatile.global.u64 value, [from];\n"
    "  st.volatile.global.u64 [to], value;\n"
    "  add.u64 from, from, 8;\n"
    "  add.u64 to, to, 8;\n"
    "  sub.u64 left, left, 1;\n"
    "  setp.ne.u64 more, left, 0;\n"
    "  @more bra AGAIN;\n"
    "  ret;\n"
    "}\n";

// A step that lets the next kernel start early, and waits for the one before.
const char dependent_ptx[] =
    ".version 7.8\n.target sm_90\n.address_size 64\n"
    ".visible .entry step" STEP_PARAMETERS
    " {\n"
    "  griddepcontrol.launch_dependents;\n"
    "  griddepcontrol.wait;\n" STEP_PTX "}\n";

const char probed_ptx[] = PREAMBLE
    ".visible .const .align 8 .u64 gpulog_probes;\n"
    ".visible .entry probed(.param .u64 word) {\n"
    "  .reg .b64 place, handle;\n"
    "  ld.param.u64 place, [word];\n"
    "  ld.const.u64 handle, [gpulog_probes];\n"
    "  st.global.u64 [place], handle;\n"
    "  ret;\n"
    "}\n";

SCENARIO(kernels_ptx) { fputs(kernels_ptx, stdout); }

SCENARIO(probed_ptx) { fputs(probed_ptx, stdout); }

SCENARIO(dependent_ptx) { fputs(dependent_ptx, stdout); }
