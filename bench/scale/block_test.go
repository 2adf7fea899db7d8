//go:build cgo && linux

package scale

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunks"
	"github.com/prometheus/prometheus/tsdb/index"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const blockLength = 2 * time.Hour // as in Prometheus

// block is part of a Prometheus's data. It is written a series at a time, which is many times faster than a
// scrape at a time, as promtool does it.
type block struct {
	start  time.Time
	native bool
	wanted func(family string) bool
}

func everything(string) bool { return true }

type blockStats struct {
	NumSeries  int `json:"numSeries"`
	NumSamples int `json:"numSamples"`
}

func (b block) end() time.Time { return b.start.Add(blockLength) }

// write puts the fleet's series into a new folder in dir.
func (b block) write(t testing.TB, f *fleet, dir string) blockStats {
	var all []series
	times := map[*source][]int64{}
	for _, s := range f.sources(b.start.Add(-scrapeInterval), b.end()) {
		times[s] = s.scrapeTimes(b)
		if len(times[s]) > 0 {
			all = append(all, s.series(t, b.native, b.wanted)...)
		}
	}
	slices.SortFunc(all, func(a, b series) int { return labels.Compare(a.labels, b.labels) })

	id := ulid.Make().String()
	dir = filepath.Join(dir, id)
	chunkWriter := testkit.Must(chunks.NewWriter(filepath.Join(dir, "chunks")))(t)
	indexWriter := testkit.Must(index.NewWriter(t.Context(), filepath.Join(dir, "index")))(t)
	for _, symbol := range symbolsOf(all) {
		testkit.Check(t, indexWriter.AddSymbol(symbol))
	}

	stats := blockStats{NumSeries: len(all)}
	for i, s := range all {
		written := s.chunks(t, times[s.source])
		testkit.Check(t, chunkWriter.WriteChunks(written...))
		testkit.Check(t, indexWriter.AddSeries(storage.SeriesRef(i), s.labels, written...))
		stats.NumSamples += len(times[s.source])
	}
	testkit.Check(t, chunkWriter.Close())
	testkit.Check(t, indexWriter.Close())
	b.writeMeta(t, dir, id, stats)
	return stats
}

func symbolsOf(all []series) []string {
	symbols := map[string]bool{}
	for _, s := range all {
		s.labels.Range(func(label labels.Label) {
			symbols[label.Name] = true
			symbols[label.Value] = true
		})
	}
	return slices.Sorted(maps.Keys(symbols))
}

func (b block) writeMeta(t testing.TB, dir, id string, stats blockStats) {
	meta := map[string]any{
		"version": 1, "ulid": id, "minTime": b.start.UnixMilli(), "maxTime": b.end().UnixMilli(), "stats": stats,
		// Without the hint, Prometheus would refuse what the rules record before the block's end.
		"compaction": map[string]any{"level": 1, "sources": []string{id}, "hints": []string{"from-out-of-order"}},
	}
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "meta.json"), testkit.Must(json.Marshal(meta))(t), 0o600))
}
