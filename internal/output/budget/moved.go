package budget

// MOVED: use Preferred and TraceNotSampled
const (
	Sampled    = Preferred
	NotSampled = TraceNotSampled
)
