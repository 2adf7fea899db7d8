package kernelname

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// names returns what CUPTI gave for ResNet-18 and a small Llama under PyTorch 2.11.
func names(t testing.TB) []string {
	return strings.Fields(testkit.ReadFile(t, "testdata/names.txt"))
}

func TestRealNames(t *testing.T) {
	var labels strings.Builder
	seen := map[string]string{}
	for _, name := range names(t) {
		label := Label(name)
		if other, ok := seen[label]; ok {
			t.Errorf("%s is the label of both %s and %s", label, name, other)
		}
		if strings.HasPrefix(label, "_Z") {
			t.Errorf("%s is not demangled", label)
		}
		testkit.Equal(t, "label of the demangled name", Label(Full(name)), label)
		seen[label] = name
		labels.WriteString(label + "\n")
	}
	testkit.Golden(t, "testdata/labels.txt", labels.String())
}

func TestShortNamesStayWhole(t *testing.T) {
	for name, want := range map[string]string{
		"_Z4stepPfi": "step(float*, int)", "_Z4stepPdi": "step(double*, int)", "saxpy": "saxpy",
		"_ZN1a1kIiEEvT_": "a::k<int>(int)", "_Zbroken": "_Zbroken", "a\nb\xff": `a\nb\xff`,
	} {
		testkit.Equal(t, name, Label(name), want)
	}
}

func TestType(t *testing.T) {
	testkit.Equal(t, "mangled", demangleType("N3lib5SolveIfEE"), "lib::Solve<float>")
	testkit.Equal(t, "plain", demangleType("cudaMemset"), "cudaMemset")
}

func TestNamesOfWork(t *testing.T) {
	p := gpulog.NewProcess(nil)
	key := QUDAKey{Volume: "8x8", Name: "N3lib5SolveIfEE", Aux: "a\tb"}
	for want, w := range map[string]gpulog.Work{
		"step(float*)":          {Kind: gpulog.Kernel, Name: p.Intern("_Z4stepPf")},
		"graph 3":               {Kind: gpulog.Graph, Graph: 3},
		"other":                 {Kind: gpulog.Graph},
		"memset":                {Kind: gpulog.Copy, Direction: gpulog.Memset},
		"memcpy host_to_device": {Kind: gpulog.Copy, Direction: gpulog.HostToDevice},
		"lib::Solve<float>":     {Kind: gpulog.Modeled, Name: p.Intern(key.String())},
	} {
		name := OfWork(p, &w)
		testkit.Equal(t, "its forms", []string{name.Label, name.Full()}, []string{want, want})

		b := &gpulog.Batch{Process: p, Work: []gpulog.Work{w}}
		testkit.Equal(t, "a result's kernel", ResultLabel(b, &gpulog.Result{Work: 0}), want)
		testkit.Equal(t, "an untimed result's", ResultLabel(b, &gpulog.Result{Work: -1}), "unknown")
	}

	testkit.Equal(t, "a key", ParseQUDAKey(key.String()), key)
	testkit.Equal(t, "no key", ParseQUDAKey("a\tb"), QUDAKey{Name: "a\tb"})
}

func TestEachOfManyNamesIsShortenedOnce(t *testing.T) {
	const count = 20000
	testkit.WatchMemory(t, 54<<20) // the sidecar's
	long := strings.Repeat("a_long_name_", 20)

	var first [count]string
	for i := range first {
		first[i] = Of(long + strconv.Itoa(i)).Label
	}
	for i, label := range first {
		if again := Of(long + strconv.Itoa(i)).Label; unsafe.StringData(again) != unsafe.StringData(label) {
			t.Fatalf("the label of name %d was made again", i)
		}
	}
}

func FuzzLabel(f *testing.F) {
	for _, name := range names(f) {
		f.Add(name)
		f.Add(Full(name))
	}
	f.Add(strings.Repeat("a<", 5000))
	f.Add("_ZN3sim6launchIZ4mainEUnvhdl0_0_0_1_PFivE4main2_viEPfEEvT_")
	f.Fuzz(func(t *testing.T, name string) {
		if label := Label(name); utf8.RuneCountInString(label) > text.MaxLabel || text.Printable(label) != label {
			t.Errorf("label %q", label)
		}
	})
}
