package verdict

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// The live log describes its ranks straight from the analyses' findings, since it cannot wait for a scrape.

// StallOf returns what verdicts need of a stall.
func StallOf(s *hang.Stall) *Stall {
	return &Stall{Seconds: s.Length().Seconds(), HeldUp: s.HeldUp, Suspects: text.Printable(s.Suspects()), Line: s.Line()}
}

// CrashOf returns what verdicts need of a crash.
func CrashOf(c *crash.Crash) *Crash {
	memory := Memory{Requested: float64(c.Bytes)}
	for _, m := range c.Memory {
		switch m.Kind {
		case gpulog.HostMemory:
			memory.Host = float64(m.Bytes)
		case gpulog.DeviceMemory:
			memory.Device = float64(m.Bytes)
			memory.DevicePeak = float64(m.Peak)
		}
	}
	return &Crash{
		Time:     time.Unix(0, c.Time),
		Cause:    c.Cause,
		Suspects: text.Printable(hang.Describe(c.Streams)),
		Line:     hang.Lines(c.Streams),
		Memory:   memory,
	}
}

// NoteFlight takes the work in flight of one of the rank's processes.
func (r *Rank) NoteFlight(flight *hang.Watch) {
	if since, hasLaunched := flight.SinceLaunch(); hasLaunched {
		r.noteLaunch(since.Seconds())
		if r.SinceLaunch == since.Seconds() && flight.Host != hang.HostUnknown {
			r.Host = flight.Host.String()
			r.HostLine = flight.Place.Line
		}
	}
	if flight.Stall != nil {
		r.Stall = longer(r.Stall, StallOf(flight.Stall))
	}
}
