package chrometrace

import (
	"errors"
	"fmt"
	"slices"
)

// ErrNoWork marks a trace in which no event is known to be a GPU's work.
var ErrNoWork = errors.New("it has no GPU work")

// clues is what says what a file is, in case it turns out to have no work.
type clues struct {
	seen       clue
	keys       []string // the first few of the outer object
	categories []string // likewise, of the first events
	events     int
}

// clue is a set of bits.
type clue uint8

const (
	runtimeCalls clue = 1 << iota
	kinetoHost
	autogradHost
	xlaHost
	xlaGPU
	xlaTPU
	chromeEvents
)

// explanations are in order of precedence.
var explanations = []struct {
	clue  clue
	seems string
}{
	{runtimeCalls, "a PyTorch profiler trace with calls of the GPU's runtime, but no kernels or copies. " +
		"Its activities lack ProfilerActivity.CUDA, or CUPTI did not work, as when another profiler has it"},
	{kinetoHost, "a PyTorch profiler trace of the host alone. Add ProfilerActivity.CUDA to its activities"},
	{autogradHost, "a trace of PyTorch's old autograd profiler with only the host's operators. Use torch.profiler"},
	{xlaTPU, "a trace of JAX or TensorFlow on TPUs"},
	{xlaGPU, "a trace of JAX or TensorFlow with nothing on the GPU's streams. Wait for the results inside the trace"},
	{xlaHost, "a trace of JAX or TensorFlow of the host alone. The job used no GPU, or could not load CUPTI"},
}

const (
	eventsLookedAt = 100
	fewWords       = 5
)

func (c *clues) add(found clue) { c.seen |= found }

func (c *clues) hasAny(of clue) bool { return c.seen&of != 0 }

func (c *clues) noteKey(key string) { c.keys = withWord(c.keys, key) }

func (c *clues) noteEvent(object []byte) {
	c.events++
	if c.events <= eventsLookedAt {
		c.lookAt(object)
	}
}

func (c *clues) lookAt(object []byte) {
	if memberOf(object, "ph") != nil {
		c.add(chromeEvents)
	}
	if string(memberOf(object, "pid")) == operatorsOnHost {
		c.add(autogradHost)
	}

	switch category := unquote(memberOf(object, "cat")); category {
	case "":
	case "cpu_op", "Operator", "user_annotation", "python_function", "Trace":
		c.add(kinetoHost)
	default:
		c.categories = withWord(c.categories, category)
	}
}

// withWord keeps the starts of a few words that differ.
func withWord(words []string, word string) []string {
	if len(words) == fewWords {
		return words
	}
	word = fmt.Sprintf("%.40s", word)
	if word == "" || slices.Contains(words, word) {
		return words
	}
	return append(words, word)
}

// notATrace is for a document that has no list of events.
func (c *clues) notATrace() error {
	switch {
	case slices.Contains(c.keys, "ph"):
		return errors.New("it seems to have a trace's events with no list around them: make one with `jq --slurp`")
	case len(c.keys) > 0:
		return fmt.Errorf("this JSON has no traceEvents, so it is not a profiler's trace. It starts with the keys %q",
			c.keys)
	}
	return errors.New("it is not a profiler's trace, since it has no traceEvents")
}

func (c *clues) noWork() error {
	// This comes first, since a trace of TensorFlow 1 has categories, but names its GPUs as XLA's does.
	isPyTorchs := c.hasAny(runtimeCalls | kinetoHost | autogradHost)
	if len(c.categories) > 0 && !isPyTorchs {
		return fmt.Errorf("%w that is known: it seems to be another tool's trace, with the categories %q",
			ErrNoWork, c.categories)
	}
	for _, e := range explanations {
		if c.hasAny(e.clue) {
			return fmt.Errorf("%w: it seems to be %s", ErrNoWork, e.seems)
		}
	}

	switch {
	case c.events == 0:
		return fmt.Errorf("%w, nor any other event that can be read", ErrNoWork)
	case !c.hasAny(chromeEvents):
		return fmt.Errorf("%w: it is a JSON list, but not of a trace's events", ErrNoWork)
	}
	return fmt.Errorf("%w that is known: it seems to be another tool's trace", ErrNoWork)
}
