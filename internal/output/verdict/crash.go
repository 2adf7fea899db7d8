package verdict

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// clockSlack is how far the times of two ranks' crashes may be out of order. Each is that of noticing, on its own node.
const clockSlack = time.Second

// crashes returns a verdict for each story that the job's crashes tell. h is the job's hang, or nil.
func (j *Job) crashes(h *jobHang) []Verdict {
	crashed := where(j.Ranks, func(r *Rank) bool { return r.Crash != nil })
	slices.SortStableFunc(crashed, func(a, b *Rank) int { return a.Crash.Time.Compare(b.Crash.Time) })

	// A launcher kills the other ranks when one has failed, and a watchdog or a person those that hang.
	var causes, killedLater []*Rank
	firstFault := slices.IndexFunc(crashed, func(r *Rank) bool { return !r.wasKilled() })
	for _, r := range crashed {
		followsFault := firstFault >= 0 && crashed[firstFault].Crash.Time.Sub(r.Crash.Time) < clockSlack
		wasStalled := r.Stall != nil && r.Stall.Seconds >= hang.ReportAfter.Seconds()
		if r.wasKilled() && (followsFault || wasStalled || h.explainsKill(r)) {
			killedLater = append(killedLater, r)
		} else {
			causes = append(causes, r)
		}
	}

	var all []Verdict
	for _, alike := range groupBy(causes, func(r *Rank) string { return r.Crash.Story() }) {
		all = append(all, j.Crash(alike))
	}
	if len(killedLater) > 0 {
		at := killedLater[0].Crash.Time
		text := fmt.Sprintf("%s ended without exiting, as by a signal, %s %s.",
			j.subject(killedLater...), agree(killedLater, "at", "from"), clock(at))
		all = append(all, Verdict{Kind: KilledLater, Job: j, Text: text, at: at})
	}
	return all
}

// Story is the same for crashes that one line tells of.
func (c *Crash) Story() string {
	if c.Cause.BlamesKernel() {
		return string(c.Cause) + " " + c.Suspects + " " + c.Line
	}
	return string(c.Cause)
}

// Crash returns the verdict on some ranks that crashed alike. It has the details of the first.
func (j *Job) Crash(ranks []*Rank) Verdict {
	first := ranks[0].Crash
	place := j.subject(ranks...)
	if len(ranks) > 1 {
		place += ", first in " + j.subject(ranks[0])
	}
	happened := fmt.Sprintf("%s, in %s at %s.", first.Cause.Sentence(), place, clock(first.Time))

	text := sentences(happened, first.suspectsSentence(), first.Memory.sentence(), first.advice())
	return Verdict{Kind: Crashed, Job: j, Ranks: ranks, Text: text, at: first.Time}
}

func (c *Crash) suspectsSentence() string {
	suspects := phrase.LaunchedAt(c.Suspects, c.Line)
	switch {
	case c.Suspects == "":
		return ""
	case !c.Cause.BlamesKernel():
		return "Not known to have finished: " + strings.TrimPrefix(suspects, hang.OneOf) + "."
	case strings.HasPrefix(c.Suspects, hang.OneOf):
		return "Suspects: " + suspects + "."
	default:
		return "Suspect: " + suspects + "."
	}
}

func (c *Crash) advice() string {
	if c.Cause.BlamesKernel() && strings.HasPrefix(c.Suspects, hang.OneOf) {
		return "To name one kernel, run with --blame."
	}
	return ""
}

func (m Memory) sentence() string {
	var held []string
	if m.Device > 0 || m.DevicePeak > 0 {
		onDevice := phrase.Size(m.Device) + " on the device"
		if m.DevicePeak > 0 {
			onDevice += " (peak " + phrase.Size(m.DevicePeak) + ")"
		}
		held = append(held, onDevice)
	}
	if m.Host > 0 {
		held = append(held, phrase.Size(m.Host)+" on the host")
	}

	var facts []string
	if m.Requested > 0 {
		facts = append(facts, "asked for "+phrase.Size(m.Requested))
	}
	if len(held) > 0 {
		facts = append(facts, "held "+strings.Join(held, " and "))
	}
	if len(facts) == 0 {
		return ""
	}
	return "It " + strings.Join(facts, ", and ") + "."
}
