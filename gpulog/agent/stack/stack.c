// Chooses how a thread's stack is read.
#include "stack/stack.h"

void gl_stacks_start(void) {}

uint32_t gl_stack_here(void) { return 0; }

uint32_t gl_stack_of_host(void) { return 0; }

uint32_t gl_stack_after(uint32_t stack) {
  return stack ? gl_stack_id(stack, gl_function_id(GL_AFTER_MARK, "", "[after]"), 0) : 0;
}
