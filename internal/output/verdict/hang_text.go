package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// operations has the names of those that have sequence numbers.
var operations = []string{
	gpulog.AllReduce.String(), gpulog.AllGather.String(), gpulog.ReduceScatter.String(), gpulog.Broadcast.String(),
	gpulog.Reduce.String(), gpulog.AllToAll.String(), gpulog.Gather.String(), gpulog.Scatter.String(),
	gpulog.OtherOperation.String(),
}

func compareCollectives(a, b Collective) int {
	return cmp.Or(cmp.Compare(a.Communicator, b.Communicator), cmp.Compare(a.Operation, b.Operation))
}

func (h *jobHang) verdict() Verdict {
	v := Verdict{Kind: Hung, Job: h.job}
	if h.isYoung() {
		v.Kind = Waiting
	}
	if len(h.absent) > 0 {
		v.Ranks = h.absent
		v.Text = h.tellAbsent()
	} else {
		v.Ranks, v.Text = h.tellAllWaiting()
	}
	v.Text = sentences(v.Text, h.tellLines())
	return v
}

// tellLines says where the waiting ranks launched their work. Of several lines it has the rarest and the commonest.
func (h *jobHang) tellLines() string {
	known := where(h.waiting, func(r *Rank) bool { return r.Stall.Line != "" })
	groups := groupBy(known, func(r *Rank) string { return r.Stall.Line })
	if len(groups) == 0 {
		return ""
	}

	few, many := smallestAndLargest(groups)
	text := fmt.Sprintf("the work that waits in %s was launched %s", h.job.subject(few...), phrase.At(few[0].Stall.Line))
	if len(groups) > 1 {
		text += fmt.Sprintf("; that in %s, %s", h.job.subject(many...), phrase.At(many[0].Stall.Line))
	}
	return capitalized(text) + "."
}

// waited starts a sentence.
func (h *jobHang) waited(ranks []*Rank, collective string) string {
	return fmt.Sprintf("%s %s waited %s in %s",
		h.job.subject(ranks...), agree(ranks, "has", "have"), age(longestStall(ranks)), collective)
}

func (h *jobHang) tellAbsent() string {
	const mostStories = 3

	stories := groupBy(h.absent, h.storyOfAbsent)
	var whom []string
	for _, alike := range stories[:min(len(stories), mostStories)] {
		whom = append(whom, h.job.subject(alike...)+", which "+h.whereabouts(alike))
	}
	if len(stories) > mostStories {
		whom = append(whom, h.job.subject(slices.Concat(stories[mostStories:]...)...))
	}

	direct, collective := h.collectiveFor(h.absent[0])
	text := h.waited(direct, collective) + " for " + strings.Join(whom, "; and for ") + "."
	switch rest := len(h.waiting) - len(direct); rest {
	case 0:
		return text
	case 1:
		return text + " One more rank waits in another collective."
	default:
		return fmt.Sprintf("%s %d more ranks wait in other collectives.", text, rest)
	}
}

// collectiveFor returns the collective that a rank has not come to, and the ranks that wait in it.
func (h *jobHang) collectiveFor(absent *Rank) (waiting []*Rank, name string) {
	// A host runs ahead of its device. So with work in flight, the device is at some earlier call that is not known.
	hasWorkInFlight := absent.Stall != nil || h.crashedFirst(absent) && absent.Crash.Suspects != ""
	var best float64
	if !hasWorkInFlight {
		for _, c := range h.missedBy(absent) {
			ahead := where(h.waiting, func(r *Rank) bool { return r.Called[c] > absent.Called[c] && r.mayBeIn(c) })
			if len(ahead) > 0 && longestStall(ahead) > best { // the others have come to wait since
				best = longestStall(ahead)
				waiting = ahead
				name = c.call(absent.Called[c] + 1)
			}
		}
	}
	if waiting == nil {
		waiting = largestGroup(groupBy(h.waiting, suspectsOf))
		name = waiting[0].Stall.Suspects
	}
	return waiting, name
}

func suspectsOf(r *Rank) string { return r.Stall.Suspects }

// mayBeIn is false if a stalled rank's suspects name other operations only, as "ncclDevKernel_Broadcast" does. It has
// then called the collective, but its device has not come to it.
func (r *Rank) mayBeIn(c Collective) bool {
	suspects := strings.ToLower(r.Stall.Suspects)
	isNamed := func(operation string) bool {
		return strings.Contains(suspects, "kernel_"+strings.ReplaceAll(operation, "_", "")+"_")
	}
	return isNamed(c.Operation) || !slices.ContainsFunc(operations, isNamed)
}

// absence is why a rank has not arrived.
type absence int

const (
	crashed absence = iota
	inOwnWork
	notFollowed
	launching
	onHost
)

type absentStory struct {
	absence absence
	detail  string
	line    string
}

func (h *jobHang) storyOfAbsent(r *Rank) absentStory {
	switch {
	case h.crashedFirst(r):
		return absentStory{absence: crashed}
	case r.Stall != nil:
		return absentStory{absence: inOwnWork, detail: r.Stall.Suspects, line: r.Stall.Line}
	case !r.Followed:
		return absentStory{absence: notFollowed}
	case r.SinceLaunch < min(1, h.seconds/2):
		return absentStory{absence: launching}
	default:
		return absentStory{absence: onHost, detail: hostStates[r.Host], line: r.HostLine}
	}
}

// whereabouts ends the sentence "…for rank 1, which", for some ranks with the same story.
func (h *jobHang) whereabouts(ranks []*Rank) string {
	has := agree(ranks, "has", "have")
	switch story := h.storyOfAbsent(ranks[0]); story.absence {
	case crashed:
		return "crashed"
	case inOwnWork:
		stuck := fmt.Sprintf("%s been in %s for %s", has, story.detail, age(longestStall(ranks)))
		return phrase.LaunchedAt(stuck, story.line)
	case notFollowed:
		return has + " ended, or " + agree(ranks, "is", "are") + " not followed"
	case launching:
		return agree(ranks, "was", "were") + " launching other work when last seen"
	default:
		least := slices.Min(valuesOf(ranks, func(r *Rank) float64 { return r.SinceLaunch }))
		text := has + " launched nothing for " + age(least)
		if story.detail != "" {
			text += "; " + agree(ranks, "its host is ", "their hosts are ") + story.detail
		}
		if story.line != "" {
			text += ", " + phrase.At(story.line)
		}
		return text
	}
}
