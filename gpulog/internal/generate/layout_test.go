package generate

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAStructThatCannotBeARecordIsRefused(t *testing.T) {
	for fields, want := range map[string]string{
		"A uint8; B uint64": "R.B: padding must be spelled out: put _ [7]byte before it",
		"A uint64; B uint8": "end it with _ [7]byte",
		"A string":          "R.A: a string cannot be in a file",
		"A int":             "R.A: a int cannot be in a file",
		"A []uint64":        "cannot be in a file",
		"A *uint64":         "cannot be in a file",
		"uint64":            "give the embedded uint64 a name",
	} {
		path := testkit.File(t, "r.go", "package p\ntype R struct{ "+fields+" }")
		source := testkit.Must(Load(filepath.Dir(path)))(t)
		_, err := source.layout("R")
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}
