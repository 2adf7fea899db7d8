// Package check says what works on this host, and how to mend what does not.
package check

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// timeout is how long each check may take.
const timeout = device.StartDeadline + 5*time.Second

// Options say what to check.
type Options struct {
	Dir      string         // the folder of log files
	Backend  device.Backend // nil in a build that can read no devices
	Interval time.Duration  // between reads of a GPU
	Kubelet  pods.Kubelet
	// NeedsKubelet says that the exporter is meant to ask the kubelet, so that a missing socket is a fault.
	NeedsKubelet bool
	// SidecarURL is that of the sidecar's metrics, if this is its container.
	SidecarURL string
}

type check struct {
	name string
	run  func(context.Context, Options) finding
}

// These list the checks in the order of the report. A sidecar has no GPU, and cannot see its workload's files.
var (
	hostChecks = []check{
		{name: "driver", run: checkDriver},
		{name: "library", run: checkLibrary},
		{name: "CUPTI", run: checkCUPTI},
		{name: "folder", run: checkFolder},
		{name: "kubelet", run: checkKubelet},
		{name: "collector", run: checkCollector},
	}
	sidecarChecks = []check{
		{name: "folder", run: checkFolder},
		{name: "workload", run: checkSidecar},
		{name: "collector", run: checkCollector},
	}
)

// The states of a finding. Only the last is a fault: a host need not have everything.
const (
	stateOK     = "ok"
	stateAbsent = "absent"
	stateBroken = "BROKEN"
)

// finding is the state of one thing that the exporter can use.
type finding struct {
	state  string
	what   string
	remedy string
}

func found(what string) finding { return finding{state: stateOK, what: what} }
func absent(what, remedy string) finding {
	return finding{state: stateAbsent, what: what, remedy: remedy}
}
func broken(what, remedy string) finding {
	return finding{state: stateBroken, what: what, remedy: remedy}
}

// Run writes a line for each check as it ends, and reports whether nothing is broken.
func Run(out io.Writer, o Options) (ok bool) {
	checks := hostChecks
	if o.SidecarURL != "" {
		checks = sidecarChecks
	}

	ok = true
	for _, c := range checks {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		f := c.run(ctx, o)
		cancel()

		const columns = "%-9s  %-6s  %s\n"
		_, _ = fmt.Fprintf(out, columns, c.name, f.state, text.Printable(f.what))
		if f.remedy != "" {
			_, _ = fmt.Fprintf(out, columns, "", "", "To mend: "+f.remedy+".")
		}
		if f.state == stateBroken {
			ok = false
		}
	}
	return ok
}
