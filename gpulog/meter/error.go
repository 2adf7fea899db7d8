package meter

// Error is one of libgpulog's statuses.
type Error int

// The errors of a meter. Their numbers are those of gpulog_status in gpulog/host.h.
const (
	ErrInvalid Error = 1 + iota
	ErrMisuse
	ErrNoSensor
	ErrCUDA
	ErrTooShort
	ErrNotMeasured
)

// sentences are those of libgpulog's gpulog_error, by status. A program with no cgo cannot ask it.
// Both pass testdata/statuses.txt.
var sentences = [...]string{
	"no error",
	"an argument is null or malformed",
	"calls out of order: start, then stop on the same thread, then read",
	"no sensor for this quantity: it needs a GPU driver, a readable energy counter, or a queue with profiling",
	"a CUDA call failed: the stream or its context may have been destroyed",
	"the reading is too short for the energy counter: measure for a second or more",
	"this quantity was not measured: it was not asked for, or the stream was being captured",
	"out of memory",
	"the log file could not be made: standard error says why",
	"an exporter, or GPULOG_FILE, takes this log's records",
}

func (e Error) Error() string {
	if e < 0 || int(e) >= len(sentences) {
		return "meter: unknown status"
	}
	return "meter: " + sentences[e]
}
