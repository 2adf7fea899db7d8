//go:build cgo && linux

package fake

import (
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// KernelLog is a file in the form of /dev/kmsg.
type KernelLog struct {
	Path string
	t    testing.TB
}

// NewKernelLog returns an empty one.
func NewKernelLog(t testing.TB) KernelLog { return KernelLog{Path: testkit.File(t, "kmsg", ""), t: t} }

// Print logs some messages.
func (k KernelLog) Print(messages ...string) {
	var uptime unix.Timespec
	testkit.Check(k.t, unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime))
	stamp := time.Duration(uptime.Nano()).Microseconds()

	text := ""
	for _, message := range messages {
		text += fmt.Sprintf("4,1,%d,-;%s\n", stamp, message)
	}
	file := testkit.Must(os.OpenFile(k.Path, os.O_APPEND|os.O_WRONLY, 0))(k.t)
	testkit.Must(file.WriteString(text))(k.t)
	testkit.Check(k.t, file.Close())
}
