package fake

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

var pythonProgram = testkit.Path("test", "fake", "program", "python", "lines.py")

// runPython runs a function of lines.py. Its result has the summary.
func runPython(t *testing.T, function, mode string) result {
	if *sanitizer != "" {
		t.Skip("test/agent reads Python's stacks under the sanitizers")
	}
	command := []string{"--timers", mode, "--", testkit.Program(t, "python3"), pythonProgram, function}
	return result{Result: e2e.Run(t, scenario{}.environment(t), command...)}
}

// lineWith returns the place of the line of lines.py that ends in a comment.
func lineWith(t *testing.T, comment string) string {
	lines := strings.Split(testkit.ReadFile(t, pythonProgram), "\n")
	index := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "# "+comment) })
	return fmt.Sprintf(`lines\.py:%d\b`, index+1)
}

func (r result) summaryMatches(t *testing.T, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(r.Stderr) {
			t.Errorf("the summary does not match %q", pattern)
		}
	}
}

func TestASummaryHasThePythonLinesOfPausesAndKernels(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		runPython(t, "starved", mode).summaryMatches(t,
			`\nGPU idle .*\n\d+% waiting for the host at `+lineWith(t, "sleeps"),
			lineWith(t, "launches")+`, in Layer`,
		)
	})
}

func TestACrashHasItsPythonLine(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		runPython(t, "crash", mode).summaryMatches(t, `Crash: .*fault.*`+lineWith(t, "faults"))
	})
}

func TestPausesLeaveRoomForTheStacksOfLaunches(t *testing.T) {
	t.Parallel()
	r := runPython(t, "wandering", "exact")
	r.summaryMatches(t, lineWith(t, "launches")+`, in Layer`, `waiting for the host`)
	testkit.Equal(t, "losses", r.Lost(), 0)
	testkit.Equal(t, "messages", messages(r.Stderr), nil)
}
