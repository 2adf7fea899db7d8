package commands

import (
	"bytes"
	"compress/gzip"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Each rank of a summary has metrics of its own, which must be small enough for the limit on a file's memory.
func TestASmallRecordingOfThousandsOfRanksOpensWhole(t *testing.T) {
	const ranks = 4000
	random := rand.New(rand.NewPCG(1, 1))
	var file bytes.Buffer
	packed := gzip.NewWriter(&file)
	recorder := gpulog.NewRecorder(packed, 0)
	for rank := range ranks {
		p := gpulog.NewProcess(gpulog.Facts{"RANK": strconv.Itoa(rank)})
		b := &gpulog.Batch{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}}
		for i := range int64(20) {
			start := 1e18 + i*1e6 + random.Int64N(1e5)
			b.Work = append(b.Work, gpulog.Work{Name: p.Intern("k"), Start: start, End: start + random.Int64N(1e5), Count: 1})
		}
		recorder.Consume(b)
	}
	testkit.Check(t, recorder.Close())
	testkit.Check(t, packed.Close())

	summary := output(t, "dump", "--format=summary", testkit.File(t, "ranks.gz", file.String()))
	testkit.Contains(t, summary, "The median of 4000 ranks", "80000 records read; dropped: none")
}
