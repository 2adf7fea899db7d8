// Package testkit holds what tests in several packages need: assertions, temporary files, child processes, and sinks
// that keep what they are given.
package testkit

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	// reportBytes is the most text that one failure shows.
	reportBytes = 6000

	// How long Eventually waits, and how often it tests its condition.
	waitLimit    = time.Minute
	pollInterval = 10 * time.Millisecond
)

// Must turns a call's two results into a function that gives the value, or ends the test with the error:
//
//	content := testkit.Must(os.ReadFile(path))(t)
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference.
func Equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%.*s", what, reportBytes, diff)
	}
}

// Near reports a number that is NaN, or further from want than the given share of want.
func Near(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	near := math.Abs(got-want) <= share*math.Abs(want)
	if !near {
		t.Errorf("%s is %g, want %g within %g%%", what, got, want, 100*share)
	}
}

// Contains reports each part that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.*s", part, reportBytes, text)
		}
	}
}

// Present returns a map's value, and reports a key that is absent. Use it wherever the wanted value is zero, which
// plain indexing also gives for a metric that was renamed.
func Present[K comparable, V any](t testing.TB, what string, values map[K]V, key K) V {
	t.Helper()
	value, ok := values[key]
	if !ok {
		t.Errorf("%s: %#v is absent from %v", what, key, values)
	}
	return value
}

// Eventually waits for a condition, and ends the test if that takes more than a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitLimit)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(pollInterval)
	}
}

// Tail returns the end of a text that may be too long to show.
func Tail(text string, bytes int) string {
	return text[max(0, len(text)-bytes):]
}
