package kernelname

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func withoutHash(label string) string {
	short, _, _ := strings.Cut(label, "~")
	return short
}

func TestLabelsKeepWhatTellsKernelsApart(t *testing.T) {
	parameters := "(" + strings.Repeat("float const*, ", 6) + "int)"
	long := strings.Repeat("x", 100)

	for _, c := range [][2]string{
		{"cutlass::device_kernel<lab::gemm::cuda::dense::GemmKernel>", "device_kernel<gemm::dense::GemmKernel>"},
		{"cutlass::device_kernel<(anonymous namespace)::GemmKernel>", "device_kernel<GemmKernel>"},
		{"cutlass::Kernel<lab::SparseSolver>", "Kernel<SparseSolver>"},
		{"std::enable_if<true, void>::type internal::gemvx::kernel<int, float>", "gemvx::kernel<int,float>"},
		{"std::enable_if<true, void>::type kernel<int>", "type kernel<int>"},
		{"ep::internode::dispatch<true, 4>", "ep::internode::dispatch<true,4>"},
		{"at::native::reduce_kernel<512>", "reduce_kernel<512>"},
		{"at::native::reduce_kernel<512>() [clone .kd]", "reduce_kernel<512>"},

		{"launch<sim::advance(float*)::{lambda(int)#1}>", "launch<advance(int)>"},
		{"launch<sim::advance(float*)::{lambda(int)#2}>", "launch<advance(int)#2>"},
		{"launch<sim::advance()::{lambda()#2}>", "launch<advance#2>"},
		{"launch<sim::Fluid::advance() const::{lambda(int)#1}>", "launch<Fluid::advance(int)>"},
		{"launch<Kokkos::Impl::fill()::{lambda(int)#1}>", "launch<fill(int)>"},
		{"launch<f()::{lambda(int)#9}::operator()(int) const::{lambda(long)#1}>", "launch<f(long)#9#1>"},
		{"launch<f()::{lambda()#7}::operator()() const::{lambda(float)#1}>", "launch<f(float)>"},

		// With little room, the outer scope goes first, and what a label had without any stays.
		{"run<" + long + "::inner_one::Kernel>", "run<inner_one::Kernel>"},
		{"run<" + long + long + "::Kernel, 4>", "run<Kernel,4>"},
	} {
		testkit.Equal(t, c[0], withoutHash(Label("void "+c[0]+parameters)), c[1])
	}
}

// These are from nvcc 13, but for the last two.
func TestExtendedLambdas(t *testing.T) {
	for _, c := range [][2]string{
		{"_ZN3sim6launchIZ4mainEUnvdl1_PFivE4main1_PfEEvT_", "launch<main>"},
		{"_ZN3sim6launchIZ4mainEUnvhdl0_0_0_1_PFivE4main2_viEPfEEvT_", "launch<main#2>"},
		{"_ZN3sim6launchIZNKS_5Fluid4lookEPfEUnvdl1_MS1_KFvS2_ENKS1_4lookE1_S2_EEvT_", "launch<Fluid::look>"},
		{"_ZN3sim6launchIZNS_4fillIfEEvPT_EUnvhdl0_0_0_1_PFvPfES1_IfE2_viES4_EEvS2_", "launch<fill<float>#2>"},
		{"_ZN3sim6launchIZNS_5Fluid7advanceEPfEUnvdtl2_MS1_FvS2_ENS1_7advanceEf5_S2_iEEvT_", "launch<Fluid::advance#5>"},
		{"_ZN3sim6launchIZN5Fluid7advanceEPfEUnvhdl1_MS1_FvS2_ENS1_7advanceE12_viS2_EEvT_", "launch<Fluid::advance#12>"},
		{"_Z6launchIZ5_stepvEUnvdl0_PFvvE5_step3_EvT_", "launch<_step#3>"},
	} {
		testkit.Equal(t, c[0], withoutHash(Label(c[0])), c[1])
		testkit.Equal(t, "its whole name, which cannot be demangled", Full(c[0]), c[0])
		testkit.Equal(t, "its function", Function(c[0]), "launch")
	}

	const start = "_Z6launchIZ4mainEUnvdl1_PFivE4main"
	testkit.Equal(t, "what is not read is in the hash", Label(start+"1_PfEvT_") != Label(start+"1_PdEvT_"), true)
	testkit.Equal(t, "a name that is cut", Label(start), start)
}

func TestParts(t *testing.T) {
	const name = "std::enable_if<true, void>::type a::(anonymous namespace)::b::run<c::Op<d::Tile, 4>, float>(e::Params)"
	testkit.Equal(t, name, PartsOf(name), Parts{
		Own:       "run",
		Scopes:    []string{"a", "b"},
		Arguments: []string{"Op", "float"},
		Nested:    []string{"c", "Op", "d", "Tile", "4", "float"},
	})
	testkit.Equal(t, "a plain name", PartsOf("loop_add_fusion"), Parts{Own: "loop_add_fusion"})
}
