package verdict

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// Blamed returns the kind of the first verdict that names each rank as its cause.
func Blamed(verdicts []Verdict) map[*Rank]Kind {
	kinds := map[*Rank]Kind{}
	for _, v := range slices.Backward(verdicts) {
		for _, r := range v.Ranks {
			kinds[r] = v.Kind
		}
	}
	return kinds
}

// State says in a few words what is the matter with a rank, or returns "". It takes what [Blamed] returned.
func (r *Rank) State(blamed map[*Rank]Kind) string {
	var states []string
	kind, isBlamed := blamed[r]
	if isBlamed && kind == Straggling {
		states = append(states, "straggler")
	}

	isAwaited := isBlamed && (kind == Hung || kind == Waiting)
	switch {
	case r.waitsForRanks():
		states = append(states, "waiting for "+age(r.Stall.Seconds))
	case r.Stall != nil:
		states = append(states, "stalled for "+age(r.Stall.Seconds))
	case r.Followed && (isAwaited || r.SinceLaunch >= hang.ReportAfter.Seconds()):
		states = append(states, "no launch for "+age(r.SinceLaunch))
		if host := hostStates[r.Host]; host != "" {
			states = append(states, "host "+host)
		}
		if r.HostLine != "" {
			states = append(states, phrase.At(r.HostLine))
		}
	}

	switch {
	case r.wasKilled():
		states = append(states, "killed")
	case r.Crash != nil:
		states = append(states, "crashed: "+strings.ReplaceAll(string(r.Crash.Cause), "_", " "))
	}
	return strings.Join(states, ", ")
}
