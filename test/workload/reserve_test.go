package workload

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// test/c/reserve.cpp has the scenarios, and the rules that must hold in every order of their steps. The range of drops
// shows that the search meets both the luckiest and the unluckiest order.
func TestReserveUnderEveryInterleaving(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "reserve")
	testkit.Output(t, exec.Command(testkit.Program(t, "c++"),
		"-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas", include,
		testkit.Path("test", "c", "reserve.cpp"), "-o", program))

	for scenario, want := range map[string]string{
		"three-writers":          "0 to 2 dropped",
		"three-errors":           "0 to 2 dropped",
		"two-laps":               "0 to 3 dropped",
		"room-for-all":           "0 to 0 dropped",
		"errors-share":           "1 to 1 dropped",
		"full-then-freed":        "0 to 3 dropped",
		"cursors-wrap":           "0 to 3 dropped",
		"waiting":                "0 to 0 dropped",
		"waiting-with-no-reader": "2 to 2 dropped",
		"errors-after-full":      "1 to 1 dropped",
		"waiting-after-full":     "1 to 1 dropped",
	} {
		t.Run(scenario, func(t *testing.T) {
			out := testkit.Output(t, exec.Command(program, scenario))
			t.Log(out)
			drops, _, _ := strings.Cut(out, ",")
			testkit.Equal(t, "drops", drops, want)
		})
	}
}
