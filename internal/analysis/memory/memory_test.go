package memory

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestMemoryAsItStood(t *testing.T) {
	var h History
	h.Add([]gpulog.Memory{{Time: 30, Bytes: 3}, {Time: 10, Bytes: 1}, {Time: 20, Bytes: 9, Device: 1}})
	h.Add([]gpulog.Memory{{Time: 20, Bytes: 7, Kind: gpulog.PinnedMemory}})

	for _, c := range []struct {
		name string
		kind gpulog.MemoryKind
		work gpulog.Work
		want uint64 // 0 if it is unknown
	}{
		{name: "before any change", work: gpulog.Work{Start: 5}},
		{name: "at a change", work: gpulog.Work{Start: 10}, want: 1},
		{name: "between changes", work: gpulog.Work{Start: 25}, want: 1},
		{name: "after all", work: gpulog.Work{Start: 40}, want: 3},
		{name: "on another device", work: gpulog.Work{Start: 40, Device: 1}, want: 9},
		{name: "pinned, on any device", kind: gpulog.PinnedMemory, work: gpulog.Work{Start: 40, Device: 1}, want: 7},
		{name: "a kind with no records", kind: gpulog.HostMemory, work: gpulog.Work{Start: 40}},
	} {
		m, known := h.At(c.kind, &c.work)
		testkit.Equal(t, c.name, m.Bytes, c.want)
		testkit.Equal(t, c.name+": known", known, c.want > 0)
	}
}

func TestOldChangesBecomeUnknown(t *testing.T) {
	var h History
	for time := range int64(keptChanges + 1) {
		h.Add([]gpulog.Memory{{Time: time}})
	}

	for start, want := range map[int64]bool{keptChanges/2 - 1: false, keptChanges / 2: true} {
		_, known := h.At(gpulog.DeviceMemory, &gpulog.Work{Start: start})
		testkit.Equal(t, "known", known, want)
	}
}

func TestWithNoMemoryChangesAreUnknownAndNeverWrong(t *testing.T) {
	watch := testkit.WatchMemory(t, 1000)
	var h History
	for time := range int64(100) {
		h.Add([]gpulog.Memory{{Time: time, Bytes: uint64(time)}})
	}
	h.Add([]gpulog.Memory{{Time: 5, Bytes: 5}}) // late

	for start := range int64(100) {
		if m, known := h.At(gpulog.DeviceMemory, &gpulog.Work{Start: start}); known || start == 99 {
			testkit.Equal(t, "bytes", m.Bytes, uint64(start))
		}
	}
	testkit.Equal(t, "changes were shed", watch.Shed(quota.Lineage) > 0, true)

	h.Close()
	testkit.Equal(t, "held at the end", watch.Held(), 0)
}
