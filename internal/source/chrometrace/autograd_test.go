package chrometrace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// operatorEvents returns the four events that the old profiler writes for an operator.
func operatorEvents(name string, device, start, end int) string {
	return fmt.Sprintf(`{"name": %[1]q, "ph": "X", "ts": 1, "dur": 999, "tid": 1, "pid": "CPU functions", "args": {}},
		{"name": %[1]q, "ph": "s", "ts": 1, "tid": 1, "pid": "CPU functions", "id": 0, "cat": "cpu_to_cuda", "args": {}},
		{"name": %[1]q, "ph": "f", "ts": %[2]d, "tid": %[4]d, "pid": "CUDA functions", "id": 0, "cat": "cpu_to_cuda"},
		{"name": %[1]q, "ph": "X", "ts": %[2]d, "dur": %[3]d.0, "tid": %[4]d, "pid": "CUDA functions", "args": {}}`,
		name, start, end-start, device)
}

func TestAnOperatorHasOnlyTheTimeThatIsItsOwn(t *testing.T) {
	operators := []string{
		operatorEvents("linear", 0, 100, 200),
		operatorEvents("t", 0, 100, 104),
		operatorEvents("addmm", 0, 110, 190),
		operatorEvents("empty", 0, 112, 115),
		operatorEvents("mul", 0, 300, 315),
		operatorEvents("of another thread", 0, 310, 330),
		operatorEvents("copy", 1, 150, 160),
	}
	want := []string{
		"t on 0: 100 to 104", "empty on 0: 104 to 107", "addmm on 0: 107 to 184", "linear on 0: 184 to 200",
		"of another thread on 0: 300 to 320", "mul on 0: 320 to 330", "copy on 1: 150 to 160",
	}

	for range 2 {
		got := testkit.Must(read(strings.NewReader("[" + strings.Join(operators, ", ") + "]")))(t)
		var work []string
		for i, w := range got.Work {
			work = append(work, fmt.Sprintf("%s on %d: %d to %d", got.Names[i], w.Device, w.Start/1000, w.End/1000))
		}
		testkit.Equal(t, "work", work, want)
		slices.Reverse(operators)
	}
}
