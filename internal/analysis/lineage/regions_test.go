package lineage

import (
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestFindingRegions(t *testing.T) {
	const request = 2 | gpulog.InTrace | gpulog.InSampledTrace
	plain := gpulog.Region{ID: 1, End: 5}
	begun := gpulog.Region{ID: request, Flags: gpulog.RegionOpen}
	ended := gpulog.Region{ID: request, End: 9}

	for _, c := range []struct {
		name    string
		regions []gpulog.Region
		id      uint64
		want    *gpulog.Region
	}{
		{name: "none yet", id: 1},
		{name: "ended", regions: []gpulog.Region{plain}, id: 1, want: &plain},
		{name: "another", regions: []gpulog.Region{plain}, id: 3},
		{name: "work in no region", regions: []gpulog.Region{plain}, id: 0},
		{name: "open", regions: []gpulog.Region{begun}, id: request, want: &begun},
		{name: "open and then ended", regions: []gpulog.Region{begun, ended}, id: request, want: &ended},
		{name: "folded", regions: []gpulog.Region{{ID: 1, Flags: gpulog.RegionFolded}}, id: 1},
		{name: "forgotten", regions: []gpulog.Region{plain, {ID: 1 + keptEnded}}, id: 1},
	} {
		var regions Regions
		b := &gpulog.Batch{Regions: slices.Clone(c.regions)}
		regions.Add(b)
		clear(b.Regions) // as a source does, when it reuses the batch
		testkit.Equal(t, c.name, regions.Find(c.id), c.want)
	}
}

func TestNotesAreCapped(t *testing.T) {
	note := gpulog.Note{Region: 1, Key: "user", Value: "x"}
	var regions Regions
	regions.Add(&gpulog.Batch{Notes: slices.Repeat([]gpulog.Note{note}, maxNotes+1)})

	testkit.Equal(t, "its notes", regions.Notes(1), slices.Repeat([]gpulog.Note{note}, maxNotes))
	testkit.Equal(t, "another's", len(regions.Notes(2)), 0)
}

func TestANodeBelongsToItsReplay(t *testing.T) {
	node := &gpulog.Work{Kind: gpulog.Kernel, Graph: 3, Correlation: 8, Region: 5, Name: 2}
	parent := node.GraphLaunch()

	testkit.Equal(t, "parent", parent, gpulog.Work{Kind: gpulog.Graph, Graph: 3, Correlation: 8, Region: 5})
	testkit.Equal(t, "the same replay", ReplayOf(&parent), ReplayOf(node))
	testkit.Equal(t, "nodes", []bool{IsNode(node), IsNode(&parent), IsNode(&gpulog.Work{})}, []bool{true, false, false})
}
