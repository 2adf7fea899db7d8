package ptx

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func sample(t testing.TB) string { return string(testkit.Must(os.ReadFile("testdata/kernels.ptx"))(t)) }

func assemble(t *testing.T, source string) {
	for _, version := range []string{"12", "13"} {
		testkit.Output(t, testkit.Command(nil, cudaTool(t, version, "ptxas"), "-arch=sm_90a", testkit.File(t, "k.ptx", source), "-o", os.DevNull))
	}
}

func TestProbesAndNotes(t *testing.T) {
	r := testkit.Must(Instrument(sample(t), Options{Name: "kernels.ptx", Ranges: []Range{{"watch", 0, 64}, {"bounds", 1, 4}}}))(t)
	testkit.Equal(t, "notes", fmt.Sprint(r.Notes), "[{39 no probe sees the effects of cp.async} {9 argument 1 is not a pointer, so it has no range} {49 resized is left as it is: it uses setmaxnreg.inc.sync.aligned.u32}]")
	_, rest, _ := strings.Cut(r.PTX, ".global .align 8 .b64 gpulog_site1[")
	testkit.Golden(t, "testdata/probed.txt", rest[strings.Index(rest, ".extern"):])
	testkit.Equal(t, "the same with other line ends", strings.ReplaceAll(testkit.Must(Instrument(strings.ReplaceAll(sample(t), "\n", "\r\n"), Options{}))(t).PTX, "\r", ""),
		testkit.Must(Instrument(sample(t), Options{}))(t).PTX)
	_, err := Instrument(r.PTX, Options{})
	testkit.Contains(t, fmt.Sprint(err), "instrumented already")
	assemble(t, r.PTX)
}

func TestWhatNvccMakesStillAssembles(t *testing.T) {
	for _, args := range [][]string{{"known.cu", "-lineinfo"}, {"known.cu", "-G"}, {"log.cu"}} {
		out := filepath.Join(t.TempDir(), "k.ptx")
		testkit.Output(t, testkit.Command(nil, cudaTool(t, "12", "nvcc"), append(args[1:], "-std=c++17", "-arch=sm_75", "-ptx", "-I", testkit.Path("gpulog", "include"),
			testkit.Path("test", "gpu", "programs", args[0]), "-o", out)...))
		r := testkit.Must(Instrument(string(testkit.Must(os.ReadFile(out))(t)), Options{}))(t)
		testkit.Equal(t, "at least ten kernels", r.Kernels >= 10, true)
		testkit.Output(t, testkit.Command(nil, cudaTool(t, "12", "ptxas"), "-O0", "-arch=sm_90", testkit.File(t, "k.ptx", r.PTX), "-o", os.DevNull))
	}
}

func TestMalformedSourceHasItsLine(t *testing.T) {
	source := sample(t)
	for broken, want := range map[string]string{
		strings.Replace(source, "%tid.x;", "%tid.x", 1): "line 17: a semicolon is missing",
		source[:strings.LastIndexByte(source, '}')]:     "line 48: this brace is never closed",
		source + "}": "line 53: this brace closes nothing", source + "/* x": "line 53: a comment does not end",
		strings.Replace(source, "bar.sync", "?bar", 1): "line 31", strings.Replace(source, "sm_90a", "sm_52", 1): "line 3: probes need",
		"__global__ void k() {}": "line 1", "\x7fELF\x00": "not PTX text",
	} {
		_, err := Instrument(broken, Options{})
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func FuzzInstrument(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, source string) {
		if r, err := Instrument(source, Options{Ranges: []Range{{"watch", 0, 1}}}); err == nil && r.Kernels == 0 && r.PTX != source {
			t.Error("source with nothing to instrument was changed")
		}
	})
}
