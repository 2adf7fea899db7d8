//go:build cgo && linux

package scale

import (
	"math"
	"time"
)

// group is some nodes that are full of pods of one kind. When a pod ends, a new one takes its place.
type group struct {
	namespace string
	workload  string
	program   *program // nil for nodes that nobody uses
	share     float64  // of the fleet's GPUs
	life      time.Duration

	podsInWorkload int  // 0 for all. Pods with ranks start and end together
	renamed        bool // each run has a new name

	busy          uint32   // percent
	xids          []uint64 // one for each of a node's first GPUs
	seesProcesses bool     // as with the chart's node.processes
}

const day = 24 * time.Hour

// groups is the mix of jobs. docs/sizing.md describes it.
var groups = []*group{
	{namespace: "research", workload: "pretrain", program: atTheCap, share: 0.256, life: 6 * time.Hour, busy: 95},
	{
		namespace: "tuning", workload: "finetune", program: training, share: 0.256, life: 2 * time.Hour, busy: 85,
		podsInWorkload: 4, renamed: true,
	},
	{namespace: "serving", workload: "chat", program: serving, share: 0.2, life: 6 * time.Hour, busy: 50},
	{namespace: "search", workload: "embed", program: serving, share: 0.096, life: day, busy: 30, podsInWorkload: 8},
	{
		namespace: "experiments", workload: "sweep", program: starved, share: 0.12, life: 30 * time.Minute, busy: 20,
		podsInWorkload: 1, renamed: true,
	},
	{namespace: "vision", workload: "hung", program: hanging, share: 0.016, life: day, busy: 100},
	{
		namespace: "vision", workload: "crashed", program: crashing, share: 0.008, life: time.Hour,
		xids: []uint64{31, 79}, seesProcesses: true,
	},
	{namespace: "physics", workload: "solver", program: withProbes, share: 0.008, life: day, busy: 70},
	{namespace: "notebooks", workload: "notebook", program: noSidecar, share: 0.016, life: day},
	{workload: "free", share: 0.024},
}

// nodes returns how many the group has in a fleet, which is at least one.
func (g *group) nodes(gpus int) int {
	return max(1, int(math.Round(g.share*float64(gpus)/gpusInNode)))
}

// firstGPUs returns the first GPU of each pod on a node.
func (g *group) firstGPUs() (firsts []int) {
	if g.program == nil {
		return nil
	}
	for first := 0; first < gpusInNode; first += g.program.gpus {
		firsts = append(firsts, first)
	}
	return firsts
}
