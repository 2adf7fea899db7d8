package agent

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// A device's ring is read by the exporter, by GPULOG_FILE and by gpulog_read, and all must find the same.
// testdata/units/rings.c explains the scripts.
func TestEveryReaderGetsPastHoles(t *testing.T) {
	for name, c := range map[string]struct {
		script  string
		lines   string
		damaged int
	}{
		"no hole":                   {script: "sLLL", lines: "0 1 2"},
		"a frame that never came":   {script: "sL_L", lines: "0 2", damaged: 1},
		"an unfinished frame":       {script: "sLuLL", lines: "0 2 3", damaged: 1},
		"one at the end":            {script: "sLLu", lines: "0 1", damaged: 1},
		"two holes":                 {script: "s_L_uL", lines: "1 4", damaged: 2},
		"a hole of many frames":     {script: "sL>L", lines: "0 2", damaged: 1},
		"a hole in the dictionary":  {script: "dsLL", lines: "0 1"},
		"a hole that fills":         {script: "sL_LrfL", lines: "0 1 2 3"},
		"a long hole, read before":  {script: "sLru>L", lines: "0 3", damaged: 1},
		"a site after its own line": {script: "LrsL", lines: "0 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check := func(reader string, records *testkit.Records) {
				testkit.Equal(t, reader+"'s lines", sortedWords(strings.Join(records.Messages(), " ")), c.lines)
				testkit.Equal(t, reader+"'s losses", records.Lost(gpulog.Damaged), c.damaged)
			}
			writer := unit(t, nil, "write_ring", c.script).Args
			check("the exporter", e2e.Run(t, nil, append([]string{"--"}, writer...)...).Records)

			folder := "GPULOG_DIR=" + testkit.MemoryDir(t)
			saved := filepath.Join(t.TempDir(), "saved.gpulog")
			testkit.Output(t, unit(t, []string{folder, "GPULOG_FILE=" + saved}, "write_ring", c.script))
			check("GPULOG_FILE", e2e.Read(t, saved))

			read := testkit.Output(t, unit(t, []string{folder}, "read_ring", c.script))
			testkit.Equal(t, "gpulog_read's lines", sortedWords(read), c.lines)
		})
	}
}

func sortedWords(text string) string {
	words := strings.Fields(text)
	slices.Sort(words)
	return strings.Join(words, " ")
}
