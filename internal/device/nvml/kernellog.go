//go:build cgo && linux

package nvml

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/text"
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

// kernelProcess matches what follows the code, if the driver knows the process. Older drivers give no name.
var kernelProcess = regexp.MustCompile(`^, pid='?(\d{1,9})'?(?:, name=([^,\n]*))?`)

// followKernelLog reports the XIDs that are logged from now on, until ctx ends. It sees some that NVML leaves out.
func (b *backend) followKernelLog(ctx context.Context, report func(device.XIDReport)) {
	file, err := os.Open(b.KernelLog)
	if err != nil {
		b.Log.Error(
			"XIDs are not counted: the kernel's log cannot be read. Grant access, or leave out --device.kernel-log",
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
			if xid, found := b.parseKernelXID(line); found {
				report(xid)
			}
			line = ""
		}
	}
}

func (b *backend) parseKernelXID(line string) (xid device.XIDReport, found bool) {
	groups := kernelXID.FindStringSubmatch(line)
	if groups == nil {
		return xid, false
	}
	address := strings.ToUpper(groups[1]) + "."
	code, _ := strconv.ParseUint(groups[2], 10, 32)
	atAddress := func(g *device.GPU) bool { return strings.Contains(g.Facts[device.FactBusID], address) }
	xid = xidReport(uint32(code), atAddress)

	_, rest, _ := strings.Cut(line, groups[0])
	xid.Process = b.parseKernelProcess(rest)
	return xid, true
}

// parseKernelProcess looks the pid up only if it has the same name here: it is the host's, and in a container may be
// that of another process.
func (b *backend) parseKernelProcess(afterCode string) device.User {
	groups := kernelProcess.FindStringSubmatch(afterCode)
	if groups == nil {
		return device.User{}
	}
	pid, _ := strconv.Atoi(groups[1])
	name := groups[2]

	process := device.User{PID: pid, Name: text.Label(name)}
	if name != "" && b.Host.Name(pid) == name {
		process.Owner = b.Host.Owner(pid)
	}
	return process
}
