//go:build cgo

package launch

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// otherThreads returns the stat file of each thread of this process but the caller's.
func otherThreads() []string {
	own, _ := os.Readlink("/proc/thread-self")
	return slices.DeleteFunc(threadStatFiles("self"), func(file string) bool {
		return filepath.Base(filepath.Dir(file)) == filepath.Base(own)
	})
}

// awaitSleep returns once each thread has been seen asleep or gone, or after the limit.
func awaitSleep(statFiles []string, limit time.Duration) {
	pause := unix.NsecToTimespec((100 * time.Microsecond).Nanoseconds())
	deadline := time.Now().Add(limit)
	for {
		statFiles = slices.DeleteFunc(statFiles, isAtRest)
		if len(statFiles) == 0 || time.Now().After(deadline) {
			return
		}
		_ = unix.Nanosleep(&pause, nil) // time.Sleep would wake another thread each time
	}
}

func isAtRest(statFile string) bool {
	s := stateIn(statFile)
	return s != runningState && s != diskState
}
