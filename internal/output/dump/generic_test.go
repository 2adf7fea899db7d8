package dump

import (
	"math"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// forgetKinds makes every kind one that this package has never heard of, until the test ends.
func forgetKinds(t *testing.T) {
	all := knownKinds
	knownKinds = nil
	t.Cleanup(func() { knownKinds = all })
}

func TestAKindWithNoDescriberIsShown(t *testing.T) {
	forgetKinds(t)
	b := newBatch()
	b.Memory = []gpulog.Memory{{Time: noon, Kind: gpulog.PinnedMemory, Bytes: 10, Peak: 20}}

	testkit.Equal(t, "text", write(t, Text, b),
		"2026-01-02T12:00:00.000000Z memory solver[3]: pinned bytes=10 peak=20 device=0 peak_only=0\n")
	testkit.Equal(t, "JSON", write(t, JSON, b),
		`{"kind":"memory","time":"2026-01-02T12:00:00Z","name":"pinned","workload":"solver","rank":"3",`+
			`"bytes":10,"peak":20,"device":0,"peak_only":0}`+"\n")

	args := map[string]any{"bytes": 10.0, "peak": 20.0, "device": 0.0, "peak_only": 0.0}
	testkit.Equal(t, "timeline", drawn(t, phaseInstant, b),
		[]event{{Phase: phaseInstant, Name: "pinned", Pid: 1, Tid: 2, Args: args}})
}

func TestAnyFieldsMakeValidJSON(t *testing.T) {
	var e entry
	e.setRecord(gpulog.Record{Kind: "trial", Fields: []gpulog.RecordField{
		{Key: "kind", Value: "a\n\xff"},
		{Key: "rank", Value: uint64(math.MaxUint64)},
		{Key: "size", Value: [2]uint16{1, 2}},
		{Key: "ratio", Value: math.Inf(1)},
	}})
	testkit.Equal(t, "JSON", string(appendJSON(nil, &e, nil)),
		`{"kind":"trial","name":"trial","trial_kind":"a\\n\\xff","trial_rank":18446744073709551615,`+
			`"size":[1,2],"ratio":null}`)
}
