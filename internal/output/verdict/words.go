package verdict

import (
	"fmt"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
)

// agree returns the word that goes with one rank, or with several.
func agree(ranks []*Rank, one, several string) string {
	if len(ranks) == 1 {
		return one
	}
	return several
}

// age writes a time that is known only to within a second or so.
func age(seconds float64) string {
	const longestInSeconds = 600
	if seconds < longestInSeconds {
		return fmt.Sprintf("%.0f s", seconds)
	}
	return fmt.Sprintf("%.0f min", seconds/60)
}

func clock(t time.Time) string { return t.UTC().Format(time.TimeOnly + " MST") }

// sentences joins those that are not empty.
func sentences(all ...string) string {
	var kept []string
	for _, sentence := range all {
		if sentence != "" {
			kept = append(kept, sentence)
		}
	}
	return strings.Join(kept, " ")
}

func capitalized(sentence string) string {
	if sentence == "" {
		return ""
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

// hostStates end the sentence "its host is…".
var hostStates = map[string]string{
	hang.HostIdle.String():      "idle",
	hang.HostComputing.String(): "computing",
	hang.HostWriting.String():   "writing",
	hang.HostWaiting.String():   "waiting for the device",
}

// shortHash cuts a communicator's hash to what a person needs to tell it from the job's others.
func shortHash(communicator string) string {
	const shown = 6
	if letters := []rune(communicator); len(letters) > shown {
		return string(letters[:shown]) + "…"
	}
	return communicator
}

// call names one call of a collective.
func (c Collective) call(sequence uint64) string {
	return fmt.Sprintf("%s %d of communicator %s", c.Operation, sequence, shortHash(c.Communicator))
}
