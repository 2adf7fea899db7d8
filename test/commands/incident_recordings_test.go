package commands

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The recordings are from an H100: `test/gpu/run -test.run 'CrashesAndHangs|Stragglers' -save DIR` makes them.
func TestRecordedIncidents(t *testing.T) {
	for _, c := range e2e.IncidentCases {
		for _, mode := range []string{"light", "exact"} {
			t.Run(c.Title(mode), func(t *testing.T) {
				t.Parallel()
				recording := testkit.Path("testdata", "incidents", c.Title(mode)+".gpulog.gz")
				c.Check(t, mode, testkit.Output(t, e2e.Command(t, nil, "dump", "--format", "summary", recording)))
			})
		}
	}
}

// Its ranks spend 6 s on importing modules after their first copies, and then train for 2 s.
func TestAStragglerShowsAfterALongStart(t *testing.T) {
	recording := testkit.Path("testdata", "incidents", "slow-after-long-start.gpulog.gz")
	summary := testkit.Output(t, e2e.Command(t, nil, "dump", "--format", "summary", recording))
	testkit.Contains(t, summary, "wait for rank 1, whose GPU is slow")
}
