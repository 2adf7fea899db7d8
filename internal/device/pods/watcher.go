// Package pods finds out which pods, jobs and processes use which devices.
package pods

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// User is a container or a batch job. Its text is fit for labels.
type User struct{ Namespace, Pod, Container, Job string }

// Allocation gives a device, by whatever id its source uses, to a user.
type Allocation struct {
	Device string
	User
	Claim    *Claim    // nil unless it is by DRA
	Metadata *Metadata // of its pod; nil unless the API server is asked, and has answered
}

// Source lists allocations. With an error it may still return some.
type Source func(context.Context) ([]Allocation, error)

func hasAnswered(allocations []Allocation, err error) bool { return err == nil || allocations != nil }

// Watcher asks its sources in the background.
type Watcher struct {
	schedulers []string // the names of the sources that list allocations

	mu      sync.Mutex
	answers map[string]answer
}

type answer struct {
	allocations []Allocation
	time        time.Time
	err         error
}

const (
	// askTimeout is how long a source has to answer.
	askTimeout = 10 * time.Second
	// grace is how long a source's last answer outlives it, so that labels do not come and go while a
	// kubelet restarts.
	grace = time.Minute
)

// Watch asks each source every interval until ctx ends.
func Watch(ctx context.Context, sources map[string]Source, interval time.Duration, log *slog.Logger) *Watcher {
	w := &Watcher{answers: map[string]answer{}}
	for name, source := range sources {
		if name != MetadataSource {
			w.schedulers = append(w.schedulers, name)
		}
		go func() {
			tick := time.Tick(interval)
			for ctx.Err() == nil {
				w.ask(ctx, name, source, log)
				select {
				case <-ctx.Done():
				case <-tick:
				}
			}
		}()
	}
	return w
}

func (w *Watcher) ask(ctx context.Context, name string, source Source, log *slog.Logger) {
	limited, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	allocations, err := source(limited)

	w.mu.Lock()
	defer w.mu.Unlock()
	a := w.answers[name]
	newlyFailing := err != nil && a.err == nil
	if newlyFailing && ctx.Err() == nil {
		log.Warn("Cannot tell who uses the GPUs", "source", name, "cause", err)
	}

	a.err = err
	if hasAnswered(allocations, err) || time.Since(a.time) > grace {
		a.allocations = allocations
		a.time = time.Now()
	}
	w.answers[name] = a
}

// Latest returns all allocations, and each source's last error.
func (w *Watcher) Latest() (all []Allocation, sources map[string]error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sources = map[string]error{}
	for _, name := range slices.Sorted(maps.Keys(w.answers)) {
		all = append(all, w.answers[name].allocations...)
		sources[name] = w.answers[name].err
	}
	return all, sources
}

// Coverage says whether a list of allocations has all that there are.
type Coverage int

// The kinds of coverage.
const (
	NoScheduler Coverage = iota // there is no source to ask
	Partial                     // a source has failed, or has not answered yet
	Complete
)

// Allocations returns all allocations, and whether any may be missing.
func (w *Watcher) Allocations() ([]Allocation, Coverage) {
	all, sources := w.Latest()
	if len(w.schedulers) == 0 {
		return all, NoScheduler
	}
	for _, name := range w.schedulers {
		if err, asked := sources[name]; !asked || err != nil {
			return all, Partial
		}
	}
	return all, Complete
}
