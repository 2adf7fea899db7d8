//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// A day of a node with eight GPUs. Team nlp also has an older GPU, which does not measure tensor activity.
var dayOfWaste = []struct {
	labels              string
	gpus, watts, tensor float64 // a negative one has no series
}{
	{labels: `state="unallocated"`, gpus: 2, watts: 200},
	{labels: `state="unhealthy"`, gpus: 1, watts: -1, tensor: -1},
	{labels: `state="active", ` + llama, gpus: 3, watts: 1900, tensor: 2},
	{labels: `state="idle", ` + llama, gpus: 1, watts: 100},
	{labels: `state="idle", instance="older", ` + llama, gpus: 1, watts: 50, tensor: -1},
}

const llama = `namespace="ml", workload="llama", label_team="nlp"`

// wasteAnswers are those of the page's queries, in its order, by their labels.
var wasteAnswers = []map[string]float64{
	{`{state="unallocated"}`: 2, `{state="unhealthy"}`: 1, `{state="active"}`: 3, `{state="idle"}`: 2},
	{`{label_team="nlp"}`: 48},
	{`{namespace="ml", workload="llama"}`: 0.4},
	{`{state="unallocated"}`: 120, `{state="unhealthy"}`: 60, `{state="idle"}`: 120},
	{`{namespace="ml"}`: 49.2},
	{`{namespace="ml", workload="llama"}`: 0.5},
}

func TestTheQueriesOnWasteGiveWhatThePageSays(t *testing.T) {
	type object = map[string]any
	families := waste.Families(waste.PodLabels{})
	var input []object
	for _, owner := range dayOfWaste {
		for i, rate := range []float64{owner.gpus, owner.watts, owner.tensor} {
			if rate >= 0 {
				series := families[i].Name + "{" + owner.labels + "}"
				input = append(input, object{"series": series, "values": fmt.Sprintf("0+%gx1500", rate*60)})
			}
		}
	}

	page := testkit.ReadFile(t, testkit.Path("docs", "waste.md"))
	queries := regexp.MustCompile("(?s)```promql\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(queries) != len(wasteAnswers) {
		t.Fatalf("%d queries, and %d answers", len(queries), len(wasteAnswers))
	}
	var checks []object
	for i, query := range queries {
		var samples []object
		for labels, value := range wasteAnswers[i] {
			samples = append(samples, object{"labels": labels, "value": value})
		}
		rounded := "round(" + strings.TrimSpace(query[1]) + ", 0.001)"
		checks = append(checks, object{"expr": rounded, "eval_time": "25h", "exp_samples": samples})
	}

	file := object{"tests": []object{{"interval": "1m", "input_series": input, "promql_expr_test": checks}}}
	content := testkit.Must(json.Marshal(file))(t)
	runTool(t, "promtool", "test", "rules", testkit.File(t, "waste.yaml", string(content)))
}
