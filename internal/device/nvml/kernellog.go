//go:build cgo && linux

package nvml

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

const (
	// maxKernelMessage is more than the longest: /dev/kmsg refuses a read that cannot take a whole message.
	maxKernelMessage = 16 << 10
	// kernelLogPause is how long to wait at the end of a plain file. A read of /dev/kmsg waits by itself.
	kernelLogPause = 200 * time.Millisecond
)

// kernelXID matches the driver's message, and gives the GPU's PCI address and the code.
var kernelXID = regexp.MustCompile(
	`NVRM: Xid \((?:PCI:)?([0-9a-fA-F]{4}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})[^)]*\): (\d{1,4})\b`)

// followKernelLog reports the XIDs that are logged from now on, until ctx ends. It sees some that NVML leaves out.
func followKernelLog(ctx context.Context, path string, report func(device.XIDReport), log *slog.Logger) {
	file, err := os.Open(path)
	if err != nil {
		log.Error("XIDs are not counted: the kernel's log cannot be read. Grant access, or leave out --device.kernel-log",
			"cause", err)
		return
	}
	context.AfterFunc(ctx, func() { _ = file.Close() }) // which also ends a read that waits
	_, _ = file.Seek(0, io.SeekEnd)

	in := bufio.NewReaderSize(file, maxKernelMessage)
	line := ""
	for ctx.Err() == nil {
		part, err := in.ReadString('\n')
		line += part
		switch {
		case errors.Is(err, syscall.EPIPE): // old messages were overwritten, and the next read goes on after them
		case err != nil:
			time.Sleep(kernelLogPause)
		default:
			if xid, found := parseKernelXID(line); found {
				report(xid)
			}
			line = ""
		}
	}
}

func parseKernelXID(line string) (xid device.XIDReport, found bool) {
	groups := kernelXID.FindStringSubmatch(line)
	if groups == nil {
		return xid, false
	}
	address := strings.ToUpper(groups[1]) + "."
	code, _ := strconv.ParseUint(groups[2], 10, 32)
	atAddress := func(g *device.GPU) bool { return strings.Contains(g.Facts[device.FactBusID], address) }
	return xidReport(uint32(code), atAddress), true
}
