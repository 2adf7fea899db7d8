// native_linux.go says what each of these does.
#pragma once

#include <stdint.h>

void launch_catch(int fd, int32_t kind);
void launch_claim_sigcont(void);
void launch_unblock_all_but_sigcont(void);
void launch_handle_pending(void);
void launch_raise(int number);
void launch_forbid_core(void);

// Returns the child's id, or -1 and errno. A child that cannot execute the program writes why to failure_fd, as a byte.
int launch_spawn(char **args, char **env, int32_t forked_kind, int witness_fd, int32_t started_kind, int failure_fd);
