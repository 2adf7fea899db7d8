package commands

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestThePageOf1024RanksIsSmall(t *testing.T) {
	t.Parallel()
	const ranks, kernelsOfARank = 1024, 8

	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	job := testkit.NewJob("42", ranks, recorder)
	job.Train(3*time.Second, 700)
	// No two ranks share these kernels or their stacks, whose names are as long as can be shown.
	for rank, p := range job.Ranks {
		b := &gpulog.Batch{Process: p}
		for kernel := range kernelsOfARank {
			name := fmt.Sprint("k", rank, "_", kernel, strings.Repeat("&", 200))
			stack := p.InternStack(0, gpulog.Frame{Function: gpulog.Function{File: name, Name: name}, Line: 1})
			b.Work = append(b.Work, gpulog.Work{Name: p.Intern(name), Stack: stack, Start: 2e18, End: 2e18 + 3e7, Count: 1})
		}
		recorder.Consume(b)
	}
	job.End(gpulog.Clean)
	testkit.Check(t, recorder.Close())

	page := output(t, "dump", "--format=html", testkit.File(t, "job.gpulog", file.String()))
	testkit.Contains(t, page, "the other ranks wait for rank 700", `data-value="1023">1023`, "the first 1024 rows of 8194")
	if len(page) > 5e6 {
		t.Errorf("%d bytes", len(page))
	}
}

func TestRunSavesAReport(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "gpu.html")
	output(t, runArgs("--no-device", "--report", report, "true")...)
	testkit.Contains(t, testkit.ReadFile(t, report), "No kernels were timed.", "dropped: none", "</html>")

	fails(t, 1, "it is the page of `--report`", "dump", report)
	fails(t, 1, "--summary and --report name the same file", "run", "--summary", report, "--report", report, "true")
	testkit.Contains(t, testkit.ReadFile(t, report), "</html>")
}

func TestAPageSaysWhatItsFilesLack(t *testing.T) {
	t.Parallel()
	e := e2e.Command(t, nil, "dump", "--format=html", fixture("basics"), filepath.Join(t.TempDir(), "absent"))
	page, _ := e.Output()
	testkit.Equal(t, "exit code", e.ProcessState.ExitCode(), 1)
	testkit.Contains(t, string(page), "not complete", "File that could not be read")

	summary := filepath.Join(t.TempDir(), "summary.txt")
	output(t, runArgs("--no-device", "--summary", summary, "true")...)
	testkit.Contains(t, output(t, "dump", "--format=html", summary), "Summary files have no stacks")
}
