// Package tracegen runs analyses over the events that probes record inside kernels.
//
// Only some of a launch's thread blocks run with probes, and all results cover only those probed blocks.
// A [Generator] is one analysis. A [Runner] gathers each launch's events, takes its generators
// through them, and adds their results to the batch that holds the launch.
package tracegen

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Generator is one analysis. For each launch its methods are called in the order below, from one goroutine.
// An event is valid only during the call that gets it.
type Generator interface {
	// Name is the value of the results' analysis label.
	Name() string
	// Initialize starts a launch. It must forget the one before.
	Initialize(*Launch)
	// Event takes each event, in the order of the device's clock.
	Event(*Event)
	// PostEvent takes the same event again, once every generator's Event has had it.
	PostEvent(*Event)
	// Finish reports on the launch.
	Finish(*Report)
}

// Base does nothing in Initialize, Event and PostEvent. Embed it to leave those out of a [Generator].
type Base struct{}

// Initialize implements [Generator].
func (Base) Initialize(*Launch) {}

// Event implements [Generator].
func (Base) Event(*Event) {}

// PostEvent implements [Generator].
func (Base) PostEvent(*Event) {}

// Builtin returns a new one of each built-in analysis.
func Builtin() []Generator {
	return []Generator{
		&dimensions{},
		&machine{},
		&branches{},
		&convergence{},
		&basicBlocks{},
		&parallelism{},
		&instructions{},
		&memory{},
		&bound{},
		&dataFlow{},
		&races{},
		&watch{},
		&checker{},
	}
}

// Launch is a launch of a kernel in which some blocks were probed.
type Launch struct {
	Work   *gpulog.Work // nil if kernel timers did not see it
	Device gpulog.Facts // empty if not known
}
