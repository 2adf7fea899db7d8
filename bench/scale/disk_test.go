//go:build cgo && linux

package scale

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// BenchmarkDisk gives the size of a day's blocks, from that of one. Its values move only as the fleet makes them.
func BenchmarkDisk(b *testing.B) {
	dir := b.TempDir()
	f := newFleet(b, flags.gpus, present)
	stats := block{start: lastBlock, native: flags.native, wanted: everything}.write(b, f, dir)
	bytes := float64(folderSize(b, dir))

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(stats.NumSeries), "series/block")
	b.ReportMetric(bytes/float64(stats.NumSamples), "bytes/sample")
	b.ReportMetric(bytes*float64(day/blockLength)/1e9, "GB/day")
}

func folderSize(t testing.TB, dir string) (bytes int64) {
	testkit.Check(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return err
	}))
	return bytes
}
