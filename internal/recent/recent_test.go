package recent_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheOlderGenerationIsForgotten(t *testing.T) {
	m := recent.Map[int, string]{Generation: 2}
	testkit.Equal(t, "in an empty map", m.Get(0), "")

	for key, value := range []string{"a", "b", "c", "d", "e"} {
		m.Put(key, value)
	}
	m.Put(2, "again")

	got := []string{m.Get(0), m.Get(1), m.Get(2), m.Get(3), m.Get(4)}
	testkit.Equal(t, "values", got, []string{"", "", "again", "d", "e"})
}

func TestEntriesGoEarlyForWantOfMemory(t *testing.T) {
	const entries = 1000
	watch := testkit.WatchMemory(t, 10_000)
	early := 0
	m := recent.Map[int, bool]{Use: quota.Lineage, Bytes: recent.Each[bool](100), Early: func(bool) { early++ }}
	for key := range entries {
		m.Put(key, true)
		m.Put(key, true)
	}

	kept := 0
	for m.Get(entries - 1 - kept) {
		kept++
	}
	testkit.Equal(t, "the latest are kept", kept > 5 && kept < 25, true)
	testkit.Equal(t, "the rest were reported", early, entries-kept)
	testkit.Equal(t, "held", watch.Held(), int64(100*kept))

	m.Close()
	testkit.Equal(t, "held once it is closed", watch.Held(), 0)
}

func TestTheLeastAreKeptWithNoRoom(t *testing.T) {
	testkit.WatchMemory(t, 100)
	m := recent.Map[int, bool]{Bytes: recent.Each[bool](100), Least: 10}
	defer m.Close()
	for key := range 21 {
		m.Put(key, true)
	}
	testkit.Equal(t, "kept", []bool{m.Get(9), m.Get(10)}, []bool{false, true})
}
