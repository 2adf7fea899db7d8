package recent_test

import (
	"testing"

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
