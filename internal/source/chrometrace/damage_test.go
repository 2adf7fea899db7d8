package chrometrace_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func totalTime(work []gpulog.Work) (nanoseconds int64) {
	for _, w := range work {
		nanoseconds += w.Duration()
	}
	return nanoseconds
}

func gunzip(t testing.TB, path string) string {
	in := testkit.Must(gzip.NewReader(strings.NewReader(testkit.ReadFile(t, path))))(t)
	return string(testkit.Must(io.ReadAll(in))(t))
}

// readInPieces reads a trace whole and a byte at a time, which must give the same.
func readInPieces(t *testing.T, trace string) (got *testkit.Records, fault string) {
	t.Helper()
	got, err := read(strings.NewReader(trace))
	slowly, slowErr := read(iotest.OneByteReader(strings.NewReader(trace)))
	testkit.Equal(t, "work, a byte at a time", slowly.Work, got.Work)
	testkit.Equal(t, "losses, a byte at a time", slowly.Lost(), got.Lost())
	testkit.Equal(t, "a fault, a byte at a time", slowErr != nil, err != nil)
	return got, fmt.Sprint(err)
}

func TestEventsAsPyTorchSpoilsThem(t *testing.T) {
	for file, name := range map[string]string{
		"backslash":   `"lab\\models\\unet.py(12): forward"`,
		"control":     `"lab/settings.py(0): \x`,
		"empty-value": `"record_param_comms"`,
		"quote":       `"mode = pick(\"fast\")\n(1): <module>"`,
	} {
		got, fault := readInPieces(t, testkit.ReadFile(t, "testdata/invalid/"+file+".json"))
		testkit.Equal(t, "kernels", len(got.Work), 3)
		testkit.Equal(t, "their time", totalTime(got.Work), 60000)
		testkit.Equal(t, "damaged", got.Lost(gpulog.Damaged), 1)
		testkit.Contains(t, fault, "the event "+name, "at offset 45: it is not valid JSON")
	}
}

func TestABadEventCostsOnlyItselfWhereverItIs(t *testing.T) {
	for _, bad := range []string{
		`{"ph": "X", "cat": "user_annotation", "name": "say "hi"", "ts": 1, "dur": 1}`,
		`{"ph": "X", "cat": "user_annotation", "name": "end\", "ts": 1, "dur": 1}`,
		`{"name": "one " quote", "ph": "X", "ts": 1, "dur": 1, "args": {"name": "inner"}}`,
		`{"ph": "X", "cat": "cpu_op", "args": {"Concrete Inputs": [inf, nan]}}`,
		`{"ph": "X", "cat": "cpu_op", "args": {"a": , "list": [{"name": 1}, {"name": 2}], "b": 1}}`,
		`{"ph": "X", "cat": "cpu_op", "args": {"never": "closed"}`,
		`{"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 12x4, "args": {"stream": 7}}`,
		"\x00\x00\x00\x00",
	} {
		for _, order := range []string{"!ab", "a!b", "ab!", "a!!b"} {
			var events []string
			for i, c := range order {
				events = append(events, map[bool]string{true: bad, false: event("kernel", string(c), i)}[c == '!'])
			}
			list := "[" + strings.Join(events, ",\n") + "]"
			lost := strings.Count(order, "!")
			if bad[0] != '{' { // nothing says how many events this was
				lost = 1
			}

			got, _ := readInPieces(t, list)
			testkit.Equal(t, "kernels of "+list, got.Names, []string{"a", "b"})
			testkit.Equal(t, "damaged in "+list, got.Lost(gpulog.Damaged), lost)

			got, _ = readInPieces(t, `{"traceEvents":`+list+`,"traceName":"t",`+traceFacts+"}")
			testkit.Equal(t, "kernels in an object, of "+list, got.Names, []string{"a", "b"})
			testkit.Equal(t, "damaged in an object, in "+list, got.Lost(gpulog.Damaged), lost)
			testkit.Equal(t, "the rank after "+list, got.Process.Rank(), "3")
		}
	}
}

func TestACollectiveWithABadArgIsKept(t *testing.T) {
	got, fault := readInPieces(t, `[{"ph": "X", "cat": "kernel", "name": "ncclDevKernel", "pid": 0, "tid": 20,
		"ts": 5, "dur": 900, "args": {"device": 1, "stream": 20, "grid": [2, 1, 1],
		"Process Group Description": , "Group size": 2}},`+event("kernel", "k", 1000)+"]")

	testkit.Equal(t, "kernels", got.Names, []string{"ncclDevKernel", "k"})
	want := gpulog.Work{Start: 5000, End: 905000, Name: got.Work[0].Name, Count: 1, Device: 1, Stream: 20}
	want.Grid = [3]uint32{2, 1, 1}
	testkit.Equal(t, "the collective", got.Work[0], want)
	testkit.Equal(t, "losses", got.Lost(), 0)
	testkit.Contains(t, fault, `the event "ncclDevKernel" at offset 1: it is kept without its last args`)
}

func TestBadMetadataCostsNoEventsAndNoOtherFacts(t *testing.T) {
	for metadata, key := range map[string]string{
		`"cfg": {'a': None}`:   "cfg",
		`"path": "C:\runs\x"`:  "path",
		`"host": , "other": 1`: "host",
		`"distributedInfo": {"backend": "nccl", "rank": 3, "pg_config": [{"pg_desc": }]}`: "distributedInfo",
	} {
		rest := traceFacts
		if key == "distributedInfo" {
			_, rest, _ = strings.Cut(traceFacts, "},")
		}
		for _, members := range [][]string{{metadata, rest, eventsOf(2)}, {eventsOf(2), metadata, rest}} {
			got, fault := readInPieces(t, "{"+strings.Join(members, ",\n")+"}")
			testkit.Equal(t, "kernels", len(got.Work), 2)
			testkit.Equal(t, "start", got.Work[0].Start, baseTime)
			testkit.Equal(t, "rank", got.Process.Rank(), "3")
			testkit.Equal(t, "losses", got.Lost(), 0)
			testkit.Contains(t, fault, fmt.Sprintf("the metadata %q at offset", key))
		}
	}
}

func TestACommaTooManyOrTooFewIsNoFault(t *testing.T) {
	a := event("kernel", "a", 1)
	b := `{"name":"b","ph":"X","cat":"kernel","ts":5,"dur":1}`
	for _, list := range []string{a + "," + b + ",\n", a + "\n" + b, a + ",," + b, "," + a + "," + b} {
		for _, trace := range []string{"[" + list + "]", `{"traceEvents":[` + list + `],"traceName":"t",}`} {
			got, fault := readInPieces(t, trace)
			testkit.Equal(t, "kernels of "+trace, got.Names, []string{"a", "b"})
			testkit.Equal(t, "the fault of "+trace, fault, "<nil>")
		}
	}
}

func TestManyBadEventsAreAllCountedAndAFewNamed(t *testing.T) {
	const bad = `{"ph":"X","cat":"python_function","name":"a\q"},`
	trace := "[" + strings.Repeat(bad, 10000) + event("kernel", "k", 1)
	got, err := read(strings.NewReader(trace))

	testkit.Equal(t, "kernels", got.Names, []string{"k"})
	testkit.Equal(t, "damaged, with the cut", got.Lost(gpulog.Damaged), 10001)
	testkit.Contains(t, fmt.Sprint(err), fmt.Sprint("at offset ", 1+4*len(bad), ":"), "and 9995 more such faults",
		fmt.Sprint("the trace is cut at offset ", len(trace)))
}

func TestTracesThatFollowOneAnotherAreEachAProcess(t *testing.T) {
	const trace = `{"distributedInfo":{"rank":%d},%s}` + "\n"
	got := testkit.Must(read(strings.NewReader(fmt.Sprintf(trace+trace, 0, eventsOf(1), 1, eventsOf(2)))))(t)
	testkit.Equal(t, "kernels", len(got.Work), 3)
	testkit.Equal(t, "ranks", got.Processes[0].Rank()+got.Processes[1].Rank(), "01")
}

// A shorter trace that is written over a longer one leaves such a tail.
func TestEventsAfterTheEndAreNotTaken(t *testing.T) {
	got, fault := readInPieces(t, "{"+eventsOf(1)+`}"dur":1},`+event("kernel", "old", 1)+"]}")
	testkit.Equal(t, "kernels", got.Names, []string{"k"})
	testkit.Contains(t, fault, "the trace is followed by text that is not read")
}

func TestOneBadByteInARealTrace(t *testing.T) {
	trace := []byte(gunzip(t, "testdata/stacks.json.gz"))
	whole := testkit.Must(read(bytes.NewReader(trace)))(t)
	events := bytes.Index(trace, []byte(`"ph"`))

	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		at := events + random.IntN(len(trace)-events)
		spoiled := bytes.Clone(trace)
		const badBytes = "\"\\\x00\n{}[],"
		spoiled[at] = badBytes[random.IntN(len(badBytes))]

		got, _ := read(bytes.NewReader(spoiled))
		if len(got.Work) < len(whole.Work)-1 || got.Lost() > 2 {
			t.Errorf("%d of %d kernels are left, with %d losses, after %q",
				len(got.Work), len(whole.Work), got.Lost(), spoiled[at-80:at+1])
		}
	}
}

func FuzzEventsAroundAnyTextAreKept(f *testing.F) {
	for _, seed := range []string{`{"ph":"X","name":"a"b"}`, `]}`, `"`, `{"name":[`, `"traceEvents":`, `],[`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		last := event("kernel", "last", 3)
		trace := `{"traceEvents":[` + event("kernel", "first", 1) + "," + text + "," + last + "," + last + "]}"
		got, err := read(strings.NewReader(trace))
		if len(got.Kernels("first")) == 0 || len(got.Kernels("last")) < 2 && err == nil && !strings.Contains(text, "]") {
			t.Errorf("the kernels are %q, and the fault is %v", got.Names, err)
		}
	})
}
