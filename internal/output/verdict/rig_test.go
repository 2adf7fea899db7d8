package verdict_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// job writes the metrics of one workload's ranks.
type job struct {
	workload string
	text     strings.Builder
}

// noon is 12:00:00 UTC, in Unix seconds.
const noon = 1767268800

const (
	allReduce = "ncclDevKernel_AllReduce_Sum"
	world     = "3f2a000000000001"
)

func (j *job) put(family string, rank any, labels string, value float64) {
	fmt.Fprintf(&j.text, "gpu_%s{workload=%q,rank=\"%v\",%s} %f\n", family, j.workload, rank, labels, value)
}

// works gives a rank 100 s of life.
func (j *job) works(rank int, compute, communication float64) {
	j.put("workload_active_seconds_total", rank, "", 100)
	j.busy(rank, "compute", compute)
	j.busy(rank, "communication", communication)
}

func (j *job) busy(rank int, kind string, seconds float64) {
	j.put("workload_busy_seconds_total", rank, fmt.Sprintf("kind=%q", kind), seconds)
}

func (j *job) idles(rank int, seconds float64, host string) {
	j.put("workload_since_launch_seconds", rank, "", seconds)
	j.put("workload_host_state", rank, fmt.Sprintf("state=%q", host), 1)
}

func (j *job) waits(rank int, seconds float64, suspects string) {
	j.idles(rank, seconds, "waiting")
	labels := fmt.Sprintf(`kind="communication",held_up="ranks",suspects=%q`, suspects)
	j.put("workload_stall_seconds", rank, labels, seconds)
}

func (j *job) spins(rank any, seconds float64) {
	j.put("workload_stall_seconds", rank, `kind="compute",held_up="thread",suspects="spin"`, seconds)
}

func (j *job) called(rank int, communicator string, size int, operation string, sequence float64) {
	j.put("communicator_ranks", rank, fmt.Sprintf("communicator=%q", communicator), float64(size))
	j.put("collective_sequence", rank, fmt.Sprintf("communicator=%q,operation=%q", communicator, operation), sequence)
}

func (j *job) crashes(rank any, afterNoon float64, cause, suspects string) {
	j.put("workload_crash_timestamp_seconds", rank, fmt.Sprintf("cause=%q,suspects=%q", cause, suspects), noon+afterNoon)
}

func (j *job) held(rank any, kind string, gib float64) {
	j.put("workload_crash_memory_bytes", rank, fmt.Sprintf("kind=%q", kind), gib*(1<<30))
}

func (j *job) jobs(t *testing.T) []*verdict.Job {
	return verdict.Jobs(totals.New(testkit.Must(scrape.ReadText(strings.NewReader(j.text.String())))(t)), "")
}

func (j *job) lines(t *testing.T, live bool) []string {
	jobs := j.jobs(t)
	return verdict.Lines(verdict.Of(jobs, live), jobs)
}

// says checks all of a summary's verdicts.
func (j *job) says(t *testing.T, want ...string) {
	t.Helper()
	testkit.Equal(t, "verdicts", j.lines(t, false), want)
}

var sizes = []int{2, 3, 8, 1024}
