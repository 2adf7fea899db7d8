package dump

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type event struct {
	Phase string         `json:"ph"`
	Name  string         `json:"name"`
	Pid   int            `json:"pid"`
	Tid   int            `json:"tid"`
	Args  map[string]any `json:"args"`
}

// drawn returns the events of one phase on the batches' timeline.
func drawn(t *testing.T, phase string, batches ...*gpulog.Batch) []event {
	var file struct {
		Events []event `json:"traceEvents"`
	}
	testkit.Check(t, json.Unmarshal([]byte(write(t, Perfetto, batches...)), &file))

	var events []event
	for _, e := range file.Events {
		if e.Phase == phase {
			events = append(events, e)
		}
	}
	return events
}

// rowsOfSlices returns the row of each slice, counting from that of the first.
func rowsOfSlices(t *testing.T, b *gpulog.Batch) []int {
	var rows []int
	events := drawn(t, phaseSlice, b)
	for _, e := range events {
		rows = append(rows, e.Tid-events[0].Tid)
	}
	return rows
}

func TestWorkThatOverlapsTakesAnotherRow(t *testing.T) {
	b := newBatch()
	for _, times := range [][2]int64{{0, 10}, {5, 20}, {10, 30}, {15, 16}, {20, 21}} {
		b.Work = append(b.Work, gpulog.Work{Start: noon + times[0]*maxTrim, End: noon + times[1]*maxTrim})
	}
	testkit.Equal(t, "rows", rowsOfSlices(t, b), []int{0, 1, 0, 2, 1})
}

func TestATracksRowsAreBounded(t *testing.T) {
	b := newBatch()
	for range maxLanes + 1 {
		b.Work = append(b.Work, gpulog.Work{Start: noon, End: noon + 1})
	}
	testkit.Equal(t, "the last rows", rowsOfSlices(t, b)[maxLanes-1:], []int{maxLanes - 1, 0})
}

func TestRegionsNestOnTheirThreadsRow(t *testing.T) {
	b := newBatch()
	b.Regions = []gpulog.Region{
		{Thread: 1, Start: noon + 1, End: noon + 2},
		{Thread: 1, Start: noon, End: noon + 3},
		{Thread: 2, Start: noon, End: noon + 3},
	}
	testkit.Equal(t, "rows", rowsOfSlices(t, b), []int{0, 0, 1})
}

func TestProbesAreLeftOut(t *testing.T) {
	b := newBatch()
	for _, kind := range []gpulog.SiteKind{gpulog.Line, gpulog.Probe} {
		site := &gpulog.Site{Kind: kind, Format: kind.String()}
		b.Logs = append(b.Logs, gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: 1}, Time: noon})
	}
	instants := drawn(t, phaseInstant, b)
	if len(instants) != 1 || instants[0].Name != "line" {
		t.Errorf("the instants are %v", instants)
	}
}
