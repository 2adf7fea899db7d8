//go:build cgo && linux

package nvml

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/kernellog"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/xid"
)

// readKernelLogEvery is how late an error can be that only the kernel's log has.
const readKernelLogEvery = 500 * time.Millisecond

var errKernelLogOff = errors.New("it is turned off")

func (b *backend) PastXIDs() ([]device.XIDReport, error) {
	if b.KernelLog == "" {
		return nil, errKernelLogOff
	}
	log, err := kernellog.Open(b.KernelLog, b.Host)
	if err != nil {
		level := slog.LevelError
		if b.KernelLog == DefaultKernelLog {
			level = slog.LevelDebug
		}
		b.Log.Log(context.Background(), level, "XIDs come from NVML alone: the kernel's log cannot be read", "cause", err)
		return nil, err
	}
	b.kernelLog = log
	return log.Past(), nil
}

// WatchXIDs joins NVML's events and the kernel's log. Each has errors that the other lacks.
func (b *backend) WatchXIDs(ctx context.Context, report func(device.XIDReport)) {
	defer close(b.unwatched)
	var tick <-chan time.Time
	if b.kernelLog != nil {
		defer b.kernelLog.Close()
		tick = time.Tick(readKernelLogEvery)
	}

	var faults xid.Faults
	readLog := func() {
		for _, logged := range b.newlyLogged() {
			report(faults.FromLog(logged))
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			readLog()
		case event := <-b.events:
			readLog() // the driver logs first, and its message says more
			report(faults.FromEvent(event))
		}
	}
}

func (b *backend) newlyLogged() []device.XIDReport {
	if b.kernelLog == nil {
		return nil
	}
	reports, overwritten := b.kernelLog.Next()
	if overwritten {
		b.Log.Warn("The kernel overwrote messages before they were read: XIDs that NVML does not report may be lost")
	}
	return reports
}
