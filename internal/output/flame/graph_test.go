package flame

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func stackAt(line int64, leaf Frame) Stack {
	workload := Stack{}.Push(Frame{Kind: Workload, Name: "w"})
	return workload.Push(Frame{Kind: Own, Name: "step", File: "train.py", Line: line}).Push(leaf)
}

var (
	gemm    = Frame{Kind: Work, Name: "gemm"}
	waiting = Frame{Kind: Idle, Name: "idle"}
)

// outline has a line for each node.
func outline(n *Node, indent string) string {
	text := fmt.Sprintln(indent+n.Name, n.Runs)
	for _, child := range n.Children {
		text += outline(child, indent+" ")
	}
	return text
}

func TestFilesAddUpByStack(t *testing.T) {
	var run Times
	run.Add(Times{Nanoseconds: map[Stack]int64{stackAt(3, gemm): 5, stackAt(4, waiting): 2}, Notes: []string{"note"}})
	run.Add(Times{Nanoseconds: map[Stack]int64{stackAt(3, gemm): 1, stackAt(3, waiting): 1}, Notes: []string{"note"}})

	graph := NewGraph(run)
	testkit.Equal(t, "notes", graph.Notes, []string{"note"})
	testkit.Equal(t, "graph", outline(graph.Root, ""), `all [{6 3}]
 w [{6 3}]
  train.py:3 step [{6 1}]
   gemm [{6 0}]
   idle [{0 1}]
  train.py:4 step [{0 2}]
   idle [{0 2}]
`)
	testkit.Equal(t, "with no time", NewGraph(Times{}).IsEmpty(), true)
}

func TestRunsCompareThoughTheirLinesHaveMoved(t *testing.T) {
	before := Times{Nanoseconds: map[Stack]int64{stackAt(3, gemm): 5, stackAt(3, waiting): 1}}
	after := Times{Nanoseconds: map[Stack]int64{stackAt(9, gemm): 7}}
	testkit.Equal(t, "graph", outline(NewGraph(before, after).Root, ""), `all [{5 1} {7 0}]
 w [{5 1} {7 0}]
  step (train.py) [{5 1} {7 0}]
   gemm [{5 0} {7 0}]
   idle [{0 1} {0 0}]
`)
}

func TestALargeGraphLosesItsNarrowestFramesAndNoTime(t *testing.T) {
	const lines = 5000
	run := Times{Nanoseconds: map[Stack]int64{stackAt(1, waiting): 1}}
	for line := range int64(lines) {
		run.Nanoseconds[stackAt(line+1, gemm)] = line + 1
	}

	graph := NewGraph(run)
	drawn := outline(graph.Root, "")
	if nodes := strings.Count(drawn, "\n"); nodes > mostNodes || nodes < mostNodes/2 {
		t.Errorf("%d nodes", nodes)
	}
	testkit.Equal(t, "time", graph.Root.Runs, []Time{{GPU: lines * (lines + 1) / 2, Idle: 1}})
	testkit.Contains(t, drawn, "train.py:5000 step", "idle [{0 1}]")
	testkit.Equal(t, "notes", graph.Notes, []string{"Frames with under 0.02% of the time are not drawn."})
}
