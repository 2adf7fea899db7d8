package catalog

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// A table or a column whose constant has no entry would be an empty one, and not an error of the compiler's.
func TestEveryTableIsWellFormed(t *testing.T) {
	for id, table := range Tables {
		if len(table.Columns) == 0 || len(table.Columns) > MaxColumns {
			t.Errorf("table %d has %d columns", id, len(table.Columns))
		}
		if table.Overflow > len(table.Labels) {
			t.Errorf("table %d overflows in more labels than %q", id, table.Labels)
		}
		for _, family := range table.Families() {
			testkit.Check(t, family.Desc.Err())
		}
	}
}

func TestCaps(t *testing.T) {
	for _, c := range []struct {
		table            ID
		maxKernels, want int
	}{
		{table: Kernels, maxKernels: 128, want: 128},
		{table: Graphs, maxKernels: 128, want: 32},
		{table: Graphs, maxKernels: 2, want: 1},
		{table: Busy, maxKernels: 2, want: 8192},
	} {
		table := Tables[c.table]
		testkit.Equal(t, table.Columns[0].Name, table.Cap(c.maxKernels), c.want)
	}
}
