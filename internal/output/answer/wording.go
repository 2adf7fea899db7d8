package answer

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// words advise on one reason for idle time.
type words struct {
	adviseFrom float64 // its share of the time
	onlyIn     string  // if it is set, the advice is for a line that has this text, and that share by itself
	advice     string
}

// A pause at a line of which nothing is known gets no advice: it may be a server's wait for a request. And a fast GPU
// waits a little for launches in most eager programs, so that must cost the most before it gets any.
var wording = map[string]words{
	gpulog.Elsewhere.String(): {
		adviseFrom: 0.1,
		onlyIn:     "in DataLoader",
		advice:     "Give it more workers, or less to do for each sample.",
	},
	gpulog.Synchronising.String(): {
		adviseFrom: 0.08,
		advice:     "Keep values on the GPU, and read them back less often.",
	},
	gpulog.Launching.String(): {
		adviseFrom: 0.5,
		advice:     "Try larger batches, CUDA graphs or a compiler.",
	},
}

func (w words) isWorthAdvice(line string, reasonShare, lineShare float64) bool {
	if w.onlyIn == "" {
		return reasonShare >= w.adviseFrom
	}
	return strings.Contains(line, w.onlyIn) && lineShare >= w.adviseFrom
}
