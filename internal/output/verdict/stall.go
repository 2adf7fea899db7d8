package verdict

import (
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// stalls returns the verdicts on the stalls that are not part of the job's hang, which may be nil.
func (j *Job) stalls(h *jobHang, shortest float64) []Verdict {
	stalled := where(j.Ranks, func(r *Rank) bool {
		return r.Stall != nil && r.Stall.Seconds >= shortest && !h.includes(r)
	})

	var all []Verdict
	for _, alike := range groupBy(stalled, func(r *Rank) Stall { return r.Stall.story() }) {
		all = append(all, j.Stall(alike))
	}
	return all
}

// story is the stall without its length.
func (s *Stall) story() Stall { return Stall{HeldUp: s.HeldUp, Suspects: s.Suspects, Line: s.Line} }

// work names what the stall is in.
func (s *Stall) work() string { return phrase.LaunchedAt(s.Suspects, s.Line) }

var heldUpSentences = map[hang.HeldUp]string{
	hang.Ranks:    "That may wait for other ranks.",
	hang.Launches: "More work is queued behind it.",
	hang.Thread:   "A thread waits for it.",
}

// Stall returns the verdict on some ranks that are stalled alike.
func (j *Job) Stall(ranks []*Rank) Verdict {
	stall := ranks[0].Stall
	stuck := fmt.Sprintf("%s %s finished no work for %s, in %s.",
		j.subject(ranks...), agree(ranks, "has", "have"), age(longestStall(ranks)), stall.work())
	text := sentences(stuck, heldUpSentences[stall.HeldUp], j.hostSentence(ranks))
	return Verdict{Kind: Stalled, Job: j, Ranks: ranks, Text: text}
}

// hostSentence says where the hosts of most of some ranks are, if that is known.
func (j *Job) hostSentence(ranks []*Rank) string {
	known := where(ranks, func(r *Rank) bool { return r.HostLine != "" })
	if len(known) == 0 {
		return ""
	}

	most := largestGroup(groupBy(known, func(r *Rank) string { return r.HostLine }))
	whose := agree(most, "The host", "The hosts")
	if len(most) < len(ranks) {
		whose += " of " + j.subject(most...)
	}
	return fmt.Sprintf("%s %s %s.", whose, agree(most, "is", "are"), phrase.At(most[0].HostLine))
}

func (j *Job) endedStalls() []Verdict {
	recovered := where(j.Ranks, func(r *Rank) bool { return r.Ended != nil })

	var all []Verdict
	for _, alike := range groupBy(recovered, func(r *Rank) Stall { return r.Ended.story() }) {
		all = append(all, j.Recovery(alike))
	}
	return all
}

// Recovery returns the verdict on some ranks that have got out of the same stall.
func (j *Job) Recovery(ranks []*Rank) Verdict {
	longest := slices.Max(valuesOf(ranks, func(r *Rank) float64 { return r.Ended.Seconds }))
	text := fmt.Sprintf("%s spent %s%s in %s, and then went on.",
		j.subject(ranks...), agree(ranks, "", "up to "), age(longest), ranks[0].Ended.work())
	return Verdict{Kind: Recovered, Job: j, Text: text}
}
