package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// IncidentCase is a run of one of the GPU tests' programs, and what its summary must begin with. The GPU tests run it
// under both kinds of timers, and CI reads their recordings.
type IncidentCase struct {
	Name    string // the program's arguments, joined by dashes
	Ranks   bool   // the program is stragglers.py under torchrun, and otherwise incidents.py
	Blame   bool
	Verdict string // a regular expression for the first verdict, or "" if there must be none
	Light   string // replaces it under light timers, if it is set
}

// noVerdict is for [IncidentCase.Light].
const noVerdict = "none"

const (
	illegalAddress = `Crash: a kernel used an illegal address, in incidents.py at .*\. `
	failedAssert   = `Crash: an assertion failed in a kernel, in incidents.py at .*\. `
	hangIn         = `Hang: rank 0 has waited 1\d s in `
	forRank1       = ` for rank 1, which has launched nothing for 1\d s; its host is idle, at stragglers\.py:\d+\.`
	launchedAt     = `, launched at incidents\.py:\d+`
	inAllReduce    = `all_reduce \d+ of communicator \S+`
	lateRank1      = `Straggler: .*rank 1, whose host is late`
	slowRank1      = `Straggler: .*rank 1, whose GPU is slow`
)

// IncidentCases are all such runs.
var IncidentCases = []IncidentCase{
	{Name: "illegal", Verdict: illegalAddress + `Suspect: guilty_store` + launchedAt + `.*\. It held .* on the device`},
	{Name: "illegal_in_graph", Verdict: illegalAddress + `Suspect: graph \d+` + launchedAt},
	{Name: "resnet", Verdict: illegalAddress + `Suspect: guilty_store` + launchedAt + `.*\. It held \S+ GiB`},
	{Name: "device_assert", Verdict: failedAssert + `Suspect: (indexSelect|vectorized_gather).*, in Embedding`},
	{Name: "assert_among_many", Verdict: failedAssert + `Suspects?: .*index_elementwise_kernel`},
	{Name: "assert_among_many", Blame: true, Verdict: failedAssert + `Suspect: index_elementwise_kernel.*` + launchedAt},
	{Name: "out_of_memory", Verdict: `Crash: the GPU ran out of memory, .* asked for 200 GiB, and held 2\.00 GiB`},
	{Name: "survived_out_of_memory"},
	{Name: "terminated", Verdict: `Crash: the process ended without exiting, .*spin_kernel`},
	{Name: "spin", Verdict: `Earlier stall: incidents.py spent 1\d s in .*spin_kernel`},
	{Name: "persistent"},

	{Name: "hang-ddp", Ranks: true, Verdict: hangIn + inAllReduce + forRank1},
	{Name: "hang-eager", Ranks: true, Verdict: hangIn + inAllReduce + forRank1},
	{Name: "hang-graph", Ranks: true, Verdict: hangIn + inAllReduce + forRank1, Light: hangIn + `.*` + forRank1},
	{Name: "nothing-ddp", Ranks: true},
	{Name: "nothing-eager", Ranks: true},
	{Name: "nothing-graph", Ranks: true},
	{Name: "late-ddp", Ranks: true, Verdict: lateRank1},
	{Name: "late-eager", Ranks: true, Verdict: lateRank1},
	{Name: "late-graph", Ranks: true, Verdict: lateRank1},
	{Name: "slow-ddp", Ranks: true, Verdict: slowRank1},
	{Name: "slow-eager", Ranks: true, Verdict: slowRank1},
	{Name: "slow-graph", Ranks: true, Verdict: `Straggler: .*rank 1`, Light: noVerdict},
}

// Args returns the program's arguments.
func (c IncidentCase) Args() []string { return strings.Split(c.Name, "-") }

// Title names a run, and its recording.
func (c IncidentCase) Title(mode string) string {
	if c.Blame {
		return c.Name + "-blame-" + mode
	}
	return c.Name + "-" + mode
}

var verdictLine = regexp.MustCompile(`^(Crash|Hang|Stall|Earlier stall|Straggler)s?: `)

// Check looks for the case's verdict in output that has a summary.
func (c IncidentCase) Check(t testing.TB, mode, output string) {
	t.Helper()
	want := c.Verdict
	if mode == "light" && c.Light != "" {
		want = strings.TrimPrefix(c.Light, noVerdict)
	}

	var first string
	lines := strings.Split(output, "\n")
	if i := slices.IndexFunc(lines, verdictLine.MatchString); i >= 0 {
		first = lines[i]
	}
	if (first == "") != (want == "") || !regexp.MustCompile("^"+want).MatchString(first) {
		t.Errorf("the first verdict is %q, and should match %q", first, want)
	}
}
