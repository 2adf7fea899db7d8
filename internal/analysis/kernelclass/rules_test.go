package kernelclass

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// labelled returns the class that the fixture gives each name.
func labelled(t testing.TB) map[string]string {
	byName := map[string]string{}
	for line := range strings.Lines(testkit.ReadFile(t, "testdata/classes.txt")) {
		class, name, ok := strings.Cut(strings.TrimSpace(line), " ")
		if ok && class != "#" {
			byName[name] = class
		}
	}
	return byName
}

func TestRealNames(t *testing.T) {
	p := gpulog.NewProcess(nil)
	table := NewTable(p, nil)
	seen := map[Fine]bool{}
	for name, class := range labelled(t) {
		want := []string{class, "compute"}
		switch class {
		case "communication":
			want = []string{class, class}
		case "fused_product":
			want = []string{"matrix_product", "unknown"}
		}

		id := p.Intern(name)
		testkit.Equal(t, name, []string{table.FineOf(id).String(), table.OfKernel(id).String()}, want)
		seen[table.FineOf(id)] = true
	}
	testkit.Equal(t, "classes in the fixture", len(seen), int(FineClasses))
}

func TestAUsersPatternComesBeforeTheRules(t *testing.T) {
	p := gpulog.NewProcess(nil)
	table := NewTable(p, []*regexp.Regexp{regexp.MustCompile(`Peer\*`)})
	id := p.Intern("_Z4copyP4Peer") // copy(Peer*)
	testkit.Equal(t, "its fine class", table.FineOf(id), Communicating)
	testkit.Equal(t, "its broad class", table.OfKernel(id), Communication)
}

func TestAGraphWithAFusedKernelMayCommunicate(t *testing.T) {
	p := gpulog.NewProcess(nil)
	table := NewTable(p, nil)
	table.Add(&gpulog.Batch{Process: p, GraphKernels: []gpulog.GraphKernel{
		{Graph: 1, Name: p.Intern("gemm_all_reduce")},
		{Graph: 2, Name: p.Intern("gemm")},
	}})
	testkit.Equal(t, "with one", table.Of(&gpulog.Work{Kind: gpulog.Graph, Graph: 1}), Unknown)
	testkit.Equal(t, "without", table.Of(&gpulog.Work{Kind: gpulog.Graph, Graph: 2}), Compute)
}

func TestPhrasesAreWholeWords(t *testing.T) {
	for _, c := range []struct {
		phrase, identifier string
		want               bool
	}{
		{"allreduce", "one_shot_all_reduce", true},
		{"allreduce", "twoshotAllreduceKernel", true},
		{"allreduce", "small_reduce", false},
		{"rmsnorm", "FusedAddRMSNormKernel", true},
		{"norm", "normal", false},
		{"norm", "normal_norm", true},
		{"fprop", "s1688fprop", true},
		{"gemm", "sgemm", false},
		{"*gemm", "sgemm", true},
		{"*gemm", "gemmk1", false},
		{"gemm*", "gemmk1", true},
	} {
		testkit.Equal(t, c.phrase+" in "+c.identifier, wordsOf(c.identifier).has(parsePhrase(c.phrase)), c.want)
	}
	testkit.Equal(t, "across identifiers", wordsOf("all", "reduce").has(parsePhrase("allreduce")), false)
}

func TestEachPhraseCanMatch(t *testing.T) {
	for _, r := range rules {
		for _, c := range r.conditions {
			for _, p := range c.phrases {
				testkit.Equal(t, p.letters, p.letters != "" && wordsOf(p.letters).has(p), true)
			}
		}
	}
}

func FuzzClasses(f *testing.F) {
	for name := range labelled(f) {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got := new(Table).match(name)
		testkit.Equal(t, "the two classes agree", got.broad == Communication, got.fine == Communicating)
	})
}

// BenchmarkName classes a name that is new to the program.
func BenchmarkName(b *testing.B) {
	names := strings.Fields(testkit.ReadFile(b, "../kernelname/testdata/names.txt"))
	for i := 0; b.Loop(); i++ {
		new(Table).match(names[i%len(names)])
	}
}
