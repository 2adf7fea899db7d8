// Whether an address can be read without a fault.
#include <errno.h>
#include <sys/syscall.h>

#include "base/base.h"

// Returns the highest address if it cannot be found out.
static uintptr_t read_heap_start(void) {
  const uintptr_t start = gl_process_status().heap_start;
  return start ? start : UINTPTR_MAX;
}

// The main heap is mapped right up to the program break, and asking for that takes no system call.
static bool in_main_heap(uintptr_t address) {
  static uintptr_t start;
  if (!LOAD(start)) STORE(start, read_heap_start());
  return address >= LOAD(start) && address < (uintptr_t)sbrk(0);
}

// This call copies its argument before it finds that -1 is no operation. So it changes nothing,
// and every sandbox allows it.
static bool kernel_can_read(uintptr_t address) {
  syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(u64));
  return errno != EFAULT;
}

bool gl_word_is_readable(uintptr_t address) {
  if (!address || address % sizeof address) return false;
  const int program_errno = errno;
  const bool readable = in_main_heap(address) || kernel_can_read(address);
  errno = program_errno;
  return readable;
}
