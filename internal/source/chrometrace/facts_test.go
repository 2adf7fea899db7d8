package chrometrace_test

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func event(category, name string, microseconds int) string {
	return fmt.Sprintf(`{"ph":"X","cat":%q,"name":%q,"ts":%d,"dur":1,"pid":7}`, category, name, microseconds)
}

func read(in io.Reader) (*testkit.Records, error) {
	got := &testkit.Records{}
	return got, chrometrace.Read(in, got)
}

// eventsOf returns the member "traceEvents" with so many kernels. Their times do not compress well.
func eventsOf(kernels int) string {
	events := make([]string, kernels)
	for i := range events {
		events[i] = event("kernel", "k", i*i)
	}
	return `"traceEvents":[` + strings.Join(events, ",") + "]"
}

// longTrace is more than the memory of the backlog holds.
const longTrace = 400000

const (
	baseTime   = 1798761600000000123
	traceFacts = `"distributedInfo":{"rank":3},"deviceProperties":[{"id":7}],"baseTimeNanoseconds":1798761600000000123`
)

func TestFactsAfterTheEventsApplyFromTheFirst(t *testing.T) {
	for _, kernels := range []int{1, longTrace} {
		read := 0
		err := chrometrace.Read(strings.NewReader("{"+eventsOf(kernels)+","+traceFacts+"}"),
			gpulog.SinkFunc(func(b *gpulog.Batch) {
				testkit.Equal(t, "rank", b.Process.Rank(), "3")
				testkit.Equal(t, "device", b.Process.UUID(7), "device-7")
				for _, w := range b.Work {
					if want := int64(baseTime + read*read*1000); w.Start != want || w.End != want+1000 {
						t.Fatalf("kernel %d runs from %d to %d, want a microsecond from %d", read, w.Start, w.End, want)
					}
					read++
				}
			}))
		testkit.Check(t, err)
		testkit.Equal(t, "kernels", read, kernels)
	}
}

func TestATraceIsUndatedIfNeitherItsBaseNorItsEventsHaveADate(t *testing.T) {
	for trace, want := range map[string]bool{
		"{" + eventsOf(3) + "}":                    true,
		"{" + eventsOf(3) + "," + traceFacts + "}": false,
		"[" + event("kernel", "k", 1.7e15) + "]":   false,
	} {
		testkit.Equal(t, trace, testkit.Must(read(strings.NewReader(trace)))(t).Process.IsUndated(), want)
	}
}

func TestWithNoTemporaryFileOnlyLateFactsAreAFault(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	events := eventsOf(longTrace)

	got := testkit.Must(read(strings.NewReader("{" + traceFacts + "," + events + "}")))(t)
	testkit.Equal(t, "kernels", len(got.Work), longTrace)
	testkit.Equal(t, "the last start", got.Work[longTrace-1].Start, baseTime+(longTrace-1)*(longTrace-1)*1000)

	got, err := read(strings.NewReader("{" + events + "," + traceFacts + "}"))
	testkit.Contains(t, fmt.Sprint(err), "the rank comes after the events", "set TMPDIR")
	testkit.Equal(t, "kernels", len(got.Work), longTrace)
}

func TestAWholeNumberInEachSpelling(t *testing.T) {
	const trace = `{"distributedInfo": {"rank": SEVEN}, "deviceProperties": [{"numSms": SEVEN, "id": SEVEN}],
		"traceEvents": [{"ph": "X", "cat": "kernel", "ts": 0, "dur": 1, "args": {"device": SEVEN, "grid": [1, 1, SEVEN]}}],
		"baseTimeNanoseconds": BASE}`

	for seven, base := range map[string]string{
		`7`:     `1798761600000000123`,
		`7.0`:   `1798761600000000123.0`,
		`"7"`:   `"1798761600000000123"`,
		`0.7e1`: `1.798761600000000123E+18`,
	} {
		content := strings.NewReplacer("SEVEN", seven, "BASE", base).Replace(trace)
		got := testkit.Must(read(strings.NewReader(content)))(t)

		testkit.Equal(t, "rank", got.Process.Rank(), "7")
		testkit.Equal(t, "devices", got.Process.Devices, map[uint8]gpulog.Facts{7: {"uuid": "device-7", "sms": "7"}})
		testkit.Equal(t, "the kernel's device", got.Work[0].Device, 7)
		testkit.Equal(t, "grid", got.Work[0].Grid, [3]uint32{1, 1, 7})
		testkit.Equal(t, "start", got.Work[0].Start, baseTime)
	}
}

func TestAFactThatIsNoWholeNumberCostsNoEvents(t *testing.T) {
	for fact, fault := range map[string]string{
		`"distributedInfo": {"rank": 1.5}`:   `the rank is "1.5"`,
		`"distributedInfo": {"rank": null}`:  "<nil>",
		`"deviceProperties": [{"id": 256}]`:  `a device's id is "256"`,
		`"baseTimeNanoseconds": 1e999999999`: `baseTimeNanoseconds is "1e999999999"`,
	} {
		got, err := read(strings.NewReader("{" + fact + "," + eventsOf(1) + "}"))
		testkit.Contains(t, fmt.Sprint(err), fault)
		testkit.Equal(t, "kernels", len(got.Work), 1)
		testkit.Equal(t, "rank", got.Process.Rank(), "")
		testkit.Equal(t, "devices", len(got.Process.Devices), 0)
	}
}

func TestEachTraceHasASessionOfItsOwn(t *testing.T) {
	sessionOf := func(trace string) string {
		return testkit.Must(read(strings.NewReader(trace)))(t).Process.Facts["session"]
	}
	trace := "{" + eventsOf(5000) + "," + traceFacts + "}"
	session := sessionOf(trace)
	testkit.Equal(t, "of the same trace", sessionOf(strings.ReplaceAll(trace, ",", ",\r\n")), session)

	for old, changed := range map[string]string{
		`"rank":3`:      `"rank":4`,
		`000123`:        `000124`,
		`"k"`:           `"l"`,
		`"ts":24990001`: `"ts":24990002`, // the last event's
	} {
		testkit.Equal(t, "the same with "+changed, sessionOf(strings.ReplaceAll(trace, old, changed)) == session, false)
	}
}
