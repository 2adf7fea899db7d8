package gpulog

import "github.com/gpuexporter/gpu-exporter/internal/frames"

// Loss counts input that never became records.
type Loss struct {
	Records uint64
	Bytes   uint64 // 0 if not known
	Reason  Reason
	_       [7]byte
}

// Reason says why input was lost.
type Reason uint8

// The reasons for a loss. Producers count the first four, and readers the rest.
const (
	RingFull       Reason = iota
	TooLarge              // a record past the size limit
	DictionaryFull        // no room for its site; or a name that found none, whose records count under `other`
	Tracer                // CUPTI or OpenCL lost it, or a pool was empty
	Damaged               // an unfinished or corrupt stretch; each counts as one record
	UnknownSite           // its site's entry never came
	UnknownKind           // a frame of a kind that this version does not know; each counts as one record
)

// producerReasons is the number of reasons that a segment's control page counts drops by.
const producerReasons = Tracer + 1

func (r Reason) String() string {
	return codeName(r, "ring_full", "too_large", "dictionary_full", "tracer", "damaged", "unknown_site", "unknown_kind")
}

var lossRules = rules[Loss]{decode: decodeLosses, fold: foldLosses}

// decodeLosses keeps a loss whose reason is from a later release, so that its records stay counted.
func decodeLosses(a *arena, frame []uint64, _ *Process) bool {
	losses, ok := frames.ReadArray(a.Losses, frames.Body(frame))
	for i := len(a.Losses); i < len(losses); i++ {
		if losses[i].Reason > UnknownKind {
			losses[i].Reason = UnknownKind
		}
	}
	a.Losses = losses
	return ok
}

func foldLosses(t *totals, losses []Loss, _ *Process) {
	sums := indexOf[Reason](t, &t.Losses)
	for _, loss := range losses {
		sum := sums.at(loss.Reason, Loss{Reason: loss.Reason})
		sum.Records += loss.Records
		sum.Bytes += loss.Bytes
	}
}
