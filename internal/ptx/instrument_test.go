package ptx

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// fixture returns a module with the forms that compilers write, and some that only people do.
func fixture(t testing.TB) string {
	return testkit.ReadFile(t, "testdata/kernels.ptx")
}

func instrumented(t *testing.T, source string) Result {
	t.Helper()
	return testkit.Must(Instrument(source, Options{}))(t)
}

func TestProbesAndNotes(t *testing.T) {
	options := Options{
		Name: "kernels.ptx",
		Ranges: []Range{
			{Kind: "watch", Parameter: 0, Bytes: 64},
			{Kind: "bounds", Parameter: 1, Bytes: 4},
		},
	}
	result := testkit.Must(Instrument(fixture(t), options))(t)

	testkit.Equal(t, "notes", result.Notes, []Note{
		{Line: 9, Text: "argument 1 is not a pointer, so it has no range"},
		{Line: 39, Text: "no probe sees the effects of cp.async"},
		{Line: 49, Text: "resized is left as it is: it uses setmaxnreg.inc.sync.aligned.u32"},
	})

	// The golden file leaves out the runtime and the sites, which come before the fixture's first declaration.
	_, afterRuntime, _ := strings.Cut(result.PTX, ".global .align 8 .b64 gpulog_site1[")
	testkit.Golden(t, "testdata/probed.txt", afterRuntime[strings.Index(afterRuntime, ".extern"):])

	assemble(t, "12", result.PTX, "-arch=sm_90a")
	assemble(t, "13", result.PTX, "-arch=sm_90a")
}

func TestLineEndsMakeNoDifference(t *testing.T) {
	unix := fixture(t)
	windows := strings.ReplaceAll(unix, "\n", "\r\n")

	got := strings.ReplaceAll(instrumented(t, windows).PTX, "\r", "")
	testkit.Equal(t, "PTX", got, instrumented(t, unix).PTX)
}

func TestInstrumentedSourceIsRefused(t *testing.T) {
	_, err := Instrument(instrumented(t, fixture(t)).PTX, Options{})
	testkit.Contains(t, fmt.Sprint(err), "instrumented already")
}

func TestWhatNvccMakesStillAssembles(t *testing.T) {
	for _, c := range []struct {
		program string
		flags   []string
	}{
		{program: "known.cu", flags: []string{"-lineinfo"}},
		{program: "known.cu", flags: []string{"-G"}},
		{program: "log.cu"},
	} {
		path := testkit.Path("test", "gpu", "programs", c.program)
		source := compile(t, path, append(c.flags, "-arch=sm_75")...)

		result := instrumented(t, source)
		testkit.Equal(t, "at least ten kernels", result.Kernels >= 10, true)
		assemble(t, "12", result.PTX, "-O0", "-arch=sm_90")
	}
}

func TestMalformedSourceHasItsLine(t *testing.T) {
	good := fixture(t)
	for _, c := range []struct{ source, want string }{
		{source: strings.Replace(good, "%tid.x;", "%tid.x", 1), want: "line 17: a semicolon is missing"},
		{source: good[:strings.LastIndexByte(good, '}')], want: "line 48: this brace is never closed"},
		{source: good + "}", want: "line 53: this brace closes nothing"},
		{source: good + "/* x", want: "line 53: a comment does not end"},
		{source: good + ".file 2 \"a\n\"", want: "line 53: a string does not end"},
		{source: strings.Replace(good, "bar.sync", "?bar", 1), want: `line 31: "?bar" is not a whole statement`},
		{source: strings.Replace(good, "sm_90a", "sm_52", 1), want: "line 3: probes need"},
		{source: strings.Replace(good, "size 64", "size 32", 1), want: "line 4: probes need .address_size 64"},
		{source: "// x\nsomething else", want: "line 2: this is not PTX text"},
		{source: good + "\x00", want: "line 53: this is not PTX text"},
	} {
		_, err := Instrument(c.source, Options{})
		testkit.Contains(t, fmt.Sprint(err), c.want)
	}
}

func FuzzInstrument(f *testing.F) {
	f.Add(fixture(f))
	f.Add(sample{outside: ".const .b8 c[4];", bounds: ".maxntid 8, 8 .maxnreg 80", body: product(8, "%rd1")}.source())
	options := Options{Ranges: []Range{{Kind: "watch", Bytes: 1}}}
	f.Fuzz(func(t *testing.T, source string) {
		result, err := Instrument(source, options)
		if err == nil && result.Kernels == 0 && result.PTX != source {
			t.Error("source with nothing to instrument was changed")
		}
	})
}
