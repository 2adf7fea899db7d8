package e2e

import (
	"context"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Exporter is a running gpu-exporter.
type Exporter struct {
	*testkit.Process
	Address string
	Dir     string // the folder that it drains, if Serve started it
}

// Start runs a command that serves on a free loopback port, and waits until it answers.
func Start(t testing.TB, env []string, command string, args ...string) *Exporter {
	t.Helper()
	address := testkit.Address(t)
	args = slices.Concat([]string{command, "--web.listen-address", address}, args)
	e := &Exporter{
		Process: testkit.Start(t, Command(t, env, args...)),
		Address: address,
	}
	e.AwaitReady(t)
	return e
}

// Serve runs `serve` on a folder of its own, without devices.
func Serve(t testing.TB, env []string, args ...string) *Exporter {
	t.Helper()
	dir := testkit.MemoryDir(t)
	args = slices.Concat([]string{"--no-device", "--dir", dir}, args)
	e := Start(t, env, "serve", args...)
	e.Dir = dir
	return e
}

// AwaitReady waits for a scrape to succeed.
func (e *Exporter) AwaitReady(t testing.TB) {
	t.Helper()
	testkit.Eventually(t, "the exporter to serve", func() bool {
		_, err := scrape.Fetch(context.Background(), e.URL())
		return err == nil
	})
}

// URL returns the address of the metrics.
func (e *Exporter) URL() string { return "http://" + e.Address + "/metrics" }

// Scrape returns the metrics.
func (e *Exporter) Scrape(t testing.TB) totals.Totals {
	t.Helper()
	families := testkit.Must(scrape.Fetch(context.Background(), e.URL()))(t)
	return totals.New(families)
}

// Sum returns the sum of a family's series, and ends the test if it has none.
func (e *Exporter) Sum(t testing.TB, family string) float64 {
	t.Helper()
	sum, present := e.Scrape(t).Sum(family)
	if !present {
		t.Fatalf("%s is absent", family)
	}
	return sum
}

// AwaitSum waits until a family has series, and they add up to want. An absent family does not count as 0.
func (e *Exporter) AwaitSum(t testing.TB, family string, want float64) {
	t.Helper()
	var got float64
	var present bool
	defer func() {
		if t.Failed() {
			t.Logf("%s is %g (present: %t), want %g", family, got, present, want)
		}
	}()
	testkit.Eventually(t, family, func() bool {
		got, present = e.Scrape(t).Sum(family)
		return present && got == want
	})
}
