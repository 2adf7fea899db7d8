package launch

// #include <stdlib.h>
// #include "native_linux.h"
import "C"

import (
	"io"
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

// catchSignals turns each signal that comes from outside this process into an event of the given kind.
// The calling thread may then write to a terminal from the background, which would otherwise be tried for ever.
func catchSignals(to queue, kind eventKind) {
	runtime.LockOSThread() // for good, since this changes the thread's mask
	C.launch_catch(C.int(to), C.int32_t(kind))
	go func() { // Every other thread blocks the signals that were blocked when the process started.
		runtime.LockOSThread()
		C.launch_unblock_all_but_sigcont()
		select {}
	}()
}

// claimSIGCONT makes the thread that called catchSignals the only one that handles SIGCONT.
//
// That signal wakes every thread at once. Another thread could take it and lose its processor before posting it, and
// this one would then go on as if the process had never been continued.
func claimSIGCONT() { C.launch_claim_sigcont() }

// handlePending returns once no signal that was sent to this process waits for a thread to handle it.
func handlePending() { C.launch_handle_pending() }

// postAllSignals returns once every signal that was sent to this process is in the queue.
//
// Another thread may have taken one and not yet posted it. A handler never sleeps, so a thread that does has none.
func postAllSignals() {
	handlePending()
	awaitSleep(otherThreads(), holdTimeRunning)
}

// stopBy stops this process by a signal, and returns once it has been continued.
func stopBy(signal syscall.Signal) { C.launch_raise(C.int(signal)) }

// dieOf ends this process by a signal. It returns in the first process of a container, which cannot signal itself.
func dieOf(signal syscall.Signal) {
	C.launch_forbid_core() // which could replace the command's
	C.launch_raise(C.int(signal))
}

// spawn starts a program as env does, with all that this process inherited. The child posts a forked event, and tells
// the witness that it has started.
func spawn(args, env []string, _ queue, w *witness) (pid int, err error) {
	failure, childsEnd, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer failure.Close()
	cArgs := cStrings(args)
	defer free(cArgs)
	cEnv := cStrings(env)
	defer free(cEnv)
	witnessFD := C.int(-1)
	if w != nil {
		witnessFD = C.int(w.requests.Fd())
	}

	child, err := C.launch_spawn(&cArgs[0], &cEnv[0], C.int32_t(forked), witnessFD, C.int32_t(started),
		C.int(childsEnd.Fd()))
	_ = childsEnd.Close()
	if child < 0 {
		return 0, err
	}

	cause, _ := io.ReadAll(failure) // a successful exec closes the pipe
	if len(cause) > 0 {
		w.tell(request{Kind: finished})
		_, _ = syscall.Wait4(int(child), nil, 0, nil)
		return 0, syscall.Errno(cause[0])
	}
	return int(child), nil
}

// cStrings returns a list that ends in NULL.
func cStrings(texts []string) []*C.char {
	list := make([]*C.char, len(texts)+1)
	for i, text := range texts {
		list[i] = C.CString(text)
	}
	return list
}

func free(list []*C.char) {
	for _, text := range list {
		C.free(unsafe.Pointer(text))
	}
}
