package answer

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// words describe one reason for idle time.
type words struct {
	doing      string  // follows its share of the time
	adviseFrom float64 // that share
	advice     func(line string) string
}

// A fast GPU waits a little for launches in most eager programs, so that must cost the most before it gets advice.
var wording = map[string]words{
	gpulog.Elsewhere.String(): {doing: "waiting for the host", adviseFrom: 0.2, advice: adviceOnPauses},
	gpulog.Synchronising.String(): {
		doing:      "synchronising",
		adviseFrom: 0.15,
		advice:     func(string) string { return "Keep values on the GPU, and read them back less often." },
	},
	gpulog.Launching.String(): {
		doing:      "launching too slowly",
		adviseFrom: 0.5,
		advice:     func(string) string { return "Try larger batches, CUDA graphs or a compiler." },
	},
}

// adviceOnPauses has none for a line of which nothing is known: it may be a server that waits for a request.
func adviceOnPauses(line string) string {
	if strings.Contains(line, "in DataLoader") {
		return "Give it more workers, or less to do for each sample."
	}
	return ""
}
