package dcgm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAFileWithNoEnd(t *testing.T) {
	_, err := Parse(testkit.Endless("", "\n"))
	testkit.Contains(t, fmt.Sprint(err), "the counters file is over the limit of 4 MiB")

	var rows strings.Builder
	for i := range 2 * maxFields {
		fmt.Fprintf(&rows, "DCGM_%d, gauge\n", i)
	}
	_, err = Parse(strings.NewReader(rows.String()))
	testkit.Equal(t, "the error", fmt.Sprint(err), "line 4097: the fields are over the limit of 4096")
}
