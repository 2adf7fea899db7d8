package lines

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var (
	process = gpulog.NewProcess(gpulog.Facts{"program": "solver", "RANK": "3"})
	noon    = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC).UnixNano()

	chatty = &gpulog.Site{ID: 1, Level: gpulog.Info, Format: "chatty"}
	rare   = &gpulog.Site{ID: 2, Level: gpulog.Debug, Format: "rare"}
	flood  = &gpulog.Site{ID: 3, Level: gpulog.Error, Format: "flood"}
	fault  = &gpulog.Site{ID: 4, Level: gpulog.Error, Format: "fault"}
)

// warps returns the logs of n whole warps, from a site with no arguments.
func warps(site *gpulog.Site, n int) []gpulog.Log {
	logs := make([]gpulog.Log, n)
	for i := range logs {
		logs[i] = gpulog.Log{Site: site, Time: noon, Origin: gpulog.Origin{Mask: math.MaxUint32}}
	}
	return logs
}

// oneValue returns a batch in which thread 5 of block 7 logs one value.
func oneValue(format string, of gpulog.Type, bits uint64) *gpulog.Batch {
	site := &gpulog.Site{
		File:   "src/kernel.cu",
		Line:   12,
		Level:  gpulog.Warn,
		Format: format,
		Fields: []gpulog.Field{{Type: of, Count: 1}},
	}
	origin := gpulog.Origin{Mask: 1 << 5, Words: 1, Segment: 1, BlockX: 7, BlockSize: [3]uint16{32, 1, 1}}
	log := gpulog.Log{Site: site, Origin: origin, Time: noon, Data: []uint64{bits}}
	return &gpulog.Batch{Process: process, Logs: []gpulog.Log{log}}
}

func TestFieldsAreNumbersWhereJSONAllows(t *testing.T) {
	for _, c := range []struct {
		conversion string
		of         gpulog.Type
		bits       uint64
		want       any
	}{
		{conversion: "%d", of: gpulog.Int32, bits: math.MaxUint32, want: int64(-1)},
		{conversion: "%d", of: gpulog.Bool, bits: 1, want: true},
		{conversion: "%g", of: gpulog.Float64, bits: math.Float64bits(0.5), want: 0.5},
		{conversion: "%8g", of: gpulog.Float64, bits: math.Float64bits(math.Inf(1)), want: "inf"},
		{conversion: "%g", of: gpulog.Float64, bits: math.Float64bits(math.NaN()), want: "nan"},
		{conversion: "%llu", of: gpulog.Uint64, bits: math.MaxInt64, want: int64(math.MaxInt64)},
		{conversion: "%llu", of: gpulog.Uint64, bits: math.MaxUint64, want: "18446744073709551615"},
		{conversion: "%p", of: gpulog.Pointer, bits: 0x10, want: "0x10"},
	} {
		b := oneValue("x="+c.conversion, c.of, c.bits)
		line := Format(process, &b.Logs[0], 0)
		testkit.Equal(t, line.Message, line.Fields, map[string]any{"x": c.want})
	}
}

func TestPrinting(t *testing.T) {
	for asJSON, want := range map[bool]string{
		false: `2026-01-02T12:00:00.000000Z WARN  solver[3] kernel.cu:12 block 7,0,0 thread 5,0,0: <\x1b> n=4`,
		true: `{"time":"2026-01-02T12:00:00Z","level":"warn","workload":"solver","rank":"3","msg":"<\\x1b> n=4",` +
			`"file":"src/kernel.cu","line":12,"block":[7,0,0],"thread":[5,0,0],"fields":{"n":4}}`,
	} {
		var out strings.Builder
		printer := NewPrinter(&out, Options{PerSecond: -1, JSON: asJSON})
		printer.Consume(oneValue("<\x1b> n=%d\n", gpulog.Int32, 4))
		testkit.Check(t, printer.Close(t.Context()))
		testkit.Equal(t, "output", out.String(), want+"\n")
	}
}

// pick returns how often each message was kept.
func pick(p *Picker, b *gpulog.Batch) map[string]int {
	kept := map[string]int{}
	p.Pick(b, func(line Line) { kept[line.Message]++ })
	return kept
}

func batchAt(sinceNoon time.Duration) *gpulog.Batch {
	return &gpulog.Batch{Process: process, Status: gpulog.Status{Time: noon + int64(sinceNoon)}}
}

func TestFloodsHideNoOtherSite(t *testing.T) {
	var ledger budget.Ledger
	picker := NewPicker(25, &ledger) // holds 100 lines

	b := batchAt(0)
	for _, site := range []*gpulog.Site{chatty, flood, rare, fault, chatty} {
		b.Logs = append(b.Logs, warps(site, 10)...)
	}
	testkit.Equal(t, "kept", pick(picker, b), map[string]int{"chatty": 50, "flood": 30, "rare": 1, "fault": 1})
	testkit.Equal(t, "skipped", ledger.Count(budget.Logs, budget.OverBudget), 5*10*32-82)
}

func TestAVerdictIsRepeatedEveryTenSeconds(t *testing.T) {
	var ledger budget.Ledger
	picker := NewPicker(100, &ledger)

	var kept []int
	for _, seconds := range []time.Duration{0, 9, 10} {
		b := batchAt(seconds * time.Second)
		b.Results = []gpulog.Result{{Work: -1, Measure: "races", Note: "a race"}, {Work: -1, Measure: "no verdict"}}
		kept = append(kept, pick(picker, b)["unknown: a race"])
	}
	testkit.Equal(t, "kept", kept, []int{1, 0, 1})
	testkit.Equal(t, "skipped", ledger.Count(budget.Logs, budget.OverBudget), 1)
}

func TestEachAnalysisSaysWhyItGivesNoVerdict(t *testing.T) {
	b := batchAt(0)
	for _, analysis := range []string{"bound", "race"} {
		b.Results = append(b.Results, gpulog.Result{Work: -1, Analysis: analysis, Measure: "no_verdict", Note: analysis})
	}
	kept := pick(NewPicker(100, &budget.Ledger{}), b)
	testkit.Equal(t, "kept", kept, map[string]int{"unknown: bound": 1, "unknown: race": 1})
}

// stalledWriter blocks until it is closed.
type stalledWriter chan struct{}

func (w stalledWriter) Write(p []byte) (int, error) {
	<-w
	return len(p), nil
}

// synctest fails the test if Consume blocks.
func TestAStalledStreamCostsOnlyLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const batches = 200

		var ledger budget.Ledger
		out := make(stalledWriter)
		printer := NewPrinter(out, Options{PerSecond: 100, Ledger: &ledger})
		for i := range batches {
			b := batchAt(time.Duration(i) * time.Second)
			b.Logs = warps(chatty, 1)
			printer.Consume(b)
		}
		close(out)
		testkit.Check(t, printer.Close(t.Context()))

		dropped := ledger.Count(budget.Logs, budget.QueueFull)
		testkit.Equal(t, "some were dropped", dropped > 0, true)
		testkit.Equal(t, "written and dropped", ledger.Count(budget.Logs, "")+dropped, batches*32)
	})
}
