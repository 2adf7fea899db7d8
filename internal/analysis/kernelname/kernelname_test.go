package kernelname

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// names returns what CUPTI gave for ResNet-18 and a small Llama under PyTorch 2.11.
func names(t testing.TB) []string {
	return strings.Fields(string(testkit.Must(os.ReadFile("testdata/names.txt"))(t)))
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
	testkit.Equal(t, "mangled", Type("N3lib5SolveIfEE"), "lib::Solve<float>")
	testkit.Equal(t, "plain", Type("cudaMemset"), "cudaMemset")
}

func FuzzLabel(f *testing.F) {
	for _, name := range names(f) {
		f.Add(name)
		f.Add(Full(name))
	}
	f.Add(strings.Repeat("a<", 5000))
	f.Fuzz(func(t *testing.T, name string) {
		if label := Label(name); utf8.RuneCountInString(label) > text.MaxLabel || text.Printable(label) != label {
			t.Errorf("label %q", label)
		}
	})
}
