package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// LoopCase is a loop of the GPU tests' loops.py, and what its summary must begin with. The GPU tests run it under both
// kinds of timers, and CI reads their recordings.
type LoopCase struct {
	Name    string
	Reason  string // the words of one reason, or "" for a loop of which only the step is known
	Comment string // that ends the reason's line of loops.py
	Rest    string // a regular expression for what follows the line's number
	Healthy bool   // it must get no advice
}

// LoopCases are all such loops.
var LoopCases = []LoopCase{
	{Name: "healthy", Reason: "launching too slowly", Rest: `, in \w+`, Healthy: true},
	{Name: "starved", Reason: "waiting for the host", Comment: "waits", Rest: `, in DataLoader\. Give it more workers`},
	{Name: "item", Reason: "synchronising", Comment: "synchronises", Rest: `: \d+ calls, about 16\d a step\. Keep`},
	{Name: "decoding", Reason: "launching too slowly", Comment: "decodes", Rest: `, in Llama.*CUDA graphs`},
	{Name: "flax"},
	{Name: "experts"},
	{Name: "offloaded"},
}

// StepTolerance is the share by which a step may differ from the program's own.
const StepTolerance = 0.02

// Answer is the start of a summary.
type Answer struct {
	Text                   string
	IdleShare, StepSeconds float64
}

var (
	answerPattern = regexp.MustCompile(`(?m)^GPU idle (?:≈ )?(\d+)% .*Steps take (\S+) (\S+), by.*(\n.+)*`)
	advicePattern = regexp.MustCompile(`\. (Try|Give|Keep) `)
)

// Check looks for the case's answer in output that has a summary, and returns it.
func (c LoopCase) Check(t testing.TB, output string) Answer {
	t.Helper()
	match := answerPattern.FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("there is no idle time with a step in:\n%s", output)
	}
	answer := Answer{
		Text:        match[0],
		IdleShare:   testkit.Must(strconv.ParseFloat(match[1], 64))(t) / 100,
		StepSeconds: testkit.Must(time.ParseDuration(match[2] + match[3]))(t).Seconds(),
	}

	want := fmt.Sprintf(`\n\d+%% %s(, \d+%%)? at loops\.py:%s%s`, c.Reason, c.line(t), c.Rest)
	if c.Reason != "" && !regexp.MustCompile(want).MatchString(answer.Text) {
		t.Errorf("the answer should match %q:\n%s", want, answer.Text)
	}
	if c.Healthy && advicePattern.MatchString(answer.Text) {
		t.Errorf("a healthy loop gets advice:\n%s", answer.Text)
	}
	return answer
}

// line returns a regular expression for the number of the reason's line.
func (c LoopCase) line(t testing.TB) string {
	if c.Comment == "" {
		return `\d+`
	}
	lines := strings.Split(testkit.ReadFile(t, testkit.Path("test", "gpu", "programs", "loops.py")), "\n")
	index := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "# "+c.Comment) })
	return strconv.Itoa(index + 1)
}
