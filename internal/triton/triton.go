// Package triton has the Python programs of a run probe their Triton kernels, with no change to them.
package triton

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

//go:embed python/*.py
var hook embed.FS

// Probing is what one run does about Triton's kernels. It passes batches on, and notes whether any had events.
type Probing struct {
	Kernels *regexp.Regexp // nil for none
	Sink    gpulog.Sink

	folder    string
	sawEvents bool
}

// Prepare writes the hook in a new folder under dir, and returns the variables with which Python loads it.
func (p *Probing) Prepare(dir string) (env []string, err error) {
	if p.Kernels == nil {
		return nil, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p.folder, err = os.MkdirTemp(dir, "python-")
	if err != nil {
		return nil, err
	}

	// By this name, stacks take the hook for a library and not for the user's own code.
	packages := filepath.Join(p.folder, "site-packages")
	files, _ := fs.Sub(hook, "python") // it fails only for a malformed name
	if err := errors.Join(os.CopyFS(packages, files), os.Chmod(p.folder, 0o755)); err != nil {
		return nil, err
	}

	return []string{
		"PYTHONPATH=" + prepend(packages, os.Getenv("PYTHONPATH")),
		"GPULOG_PROBE_KERNELS=" + p.Kernels.String(),
		"GPULOG_PROBE_EXPORTER=" + self,
		// Inductor's own launcher goes past Triton's. Inductor caches what it compiles under each setting apart.
		"TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER=0",
		// One block of a matrix product can fill the ring, and a launch that loses events gets no verdict.
		"GPULOG_WHEN_FULL=" + cmp.Or(os.Getenv("GPULOG_WHEN_FULL"), "wait"),
	}, nil
}

// prepend adds no empty entry, which would stand for the working directory.
func prepend(folder, list string) string {
	if list == "" {
		return folder
	}
	return folder + string(os.PathListSeparator) + list
}

// Remove deletes what Prepare wrote.
func (p *Probing) Remove() { _ = os.RemoveAll(p.folder) }

// Consume implements gpulog.Sink.
func (p *Probing) Consume(b *gpulog.Batch) {
	if p.Kernels != nil && !p.sawEvents {
		p.sawEvents = slices.ContainsFunc(b.Logs, func(log gpulog.Log) bool { return log.Site.Kind == gpulog.Probe })
	}
	p.Sink.Consume(b)
}

// Warning returns a sentence if probes were asked for and none has run, and otherwise "".
func (p *Probing) Warning() string {
	if p.Kernels == nil || p.sawEvents {
		return ""
	}
	return "no kernel was probed: --probe takes the names of Triton's kernels, as the summary has them, " +
		"and needs kernel timers and a Python that reads PYTHONPATH"
}
