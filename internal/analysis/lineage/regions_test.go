package lineage

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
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

	own, _ := regions.Notes(1)
	others, _ := regions.Notes(2)
	testkit.Equal(t, "its notes", own, slices.Repeat([]gpulog.Note{note}, maxNotes))
	testkit.Equal(t, "another's", len(others), 0)
}

// flood adds regions that end a microsecond apart, each with a long note.
func flood(regions *Regions, firstID, count uint64) {
	for id := firstID; id < firstID+count; id++ {
		regions.Add(&gpulog.Batch{
			Notes:   []gpulog.Note{{Region: id, Key: "k", Value: strings.Repeat("v", 2*maxValueBytes)}},
			Regions: []gpulog.Region{{ID: id, End: 1000 * int64(id)}},
		})
	}
}

func TestWithRoomAllRecentRegionsAreKept(t *testing.T) {
	watch := testkit.WatchMemory(t, 1<<30)
	var regions Regions
	flood(&regions, 1, 3*keptEnded)

	testkit.Equal(t, "the oldest is found", regions.Find(2*keptEnded+1) != nil, true)
	notes, _ := regions.Notes(3 * keptEnded)
	testkit.Equal(t, "a value is cut", len(notes[0].Value), maxValueBytes)
	testkit.Equal(t, "shed", watch.Shed(quota.Lineage)+watch.Shed(quota.Attributes), 0)

	regions.Close()
	testkit.Equal(t, "held at the end", watch.Held(), 0)
}

func TestManyProcessesShareTheRoom(t *testing.T) {
	const (
		longRunning = 1
		rounds      = 20
		each        = 100
		last        = 1 + rounds*each
	)
	watch := testkit.WatchMemory(t, 4<<20)
	processes := make([]Regions, 20)
	for i := range processes {
		processes[i].Add(&gpulog.Batch{Notes: []gpulog.Note{{Region: longRunning, Key: "user"}}})
	}
	for round := range uint64(rounds) {
		for i := range processes {
			flood(&processes[i], 2+round*each, each)
		}
	}
	watch.CheckHeap(t)
	testkit.Equal(t, "regions were shed", watch.Shed(quota.Lineage) > 0, true)

	for i := range processes {
		regions := &processes[i]
		for id, want := range map[uint64][2]int{longRunning: {1, 0}, last: {1, 0}, last - 60: {0, 1}} {
			kept, forgotten := regions.Notes(id)
			testkit.Equal(t, "notes kept and forgotten", [2]int{len(kept), forgotten}, want)
		}
		regions.Close()
	}
	testkit.Equal(t, "held at the end", watch.Held(), 0)
}

func TestANodeBelongsToItsReplay(t *testing.T) {
	node := &gpulog.Work{Kind: gpulog.Kernel, Graph: 3, Correlation: 8, Region: 5, Name: 2}
	parent := node.GraphLaunch()

	testkit.Equal(t, "parent", parent, gpulog.Work{Kind: gpulog.Graph, Graph: 3, Correlation: 8, Region: 5})
	testkit.Equal(t, "the same replay", ReplayOf(&parent), ReplayOf(node))
	testkit.Equal(t, "nodes", []bool{IsNode(node), IsNode(&parent), IsNode(&gpulog.Work{})}, []bool{true, false, false})
}
