package ptx

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// sample is a module of one kernel, which has registers and memory to work with.
type sample struct {
	target  string // sm_100a by default
	outside string // before the kernel
	bounds  string
	body    string
}

func (s sample) arch() string { return cmp.Or(s.target, "sm_100a") }

func (s sample) source() string {
	return fmt.Sprintf(`.version 8.8
.target %s
.address_size 64
%s
.visible .entry k(.param .u64 p) %s
{
.reg .b64 %%rd<9>; .reg .b32 %%r<200>; .reg .b16 %%h<9>; .reg .pred %%p<3>;
.shared .align 128 .b8 tile[4096];
ld.param.u64 %%rd1, [p];
%s
ret;
}
`, s.arch(), s.outside, s.bounds, s.body)
}

// instrumented checks that the sample assembles before and after.
func (s sample) instrumented(t *testing.T, o Options) Result {
	t.Helper()
	assemble(t, "13", s.source(), "-arch="+s.arch())
	result := testkit.Must(Instrument(s.source(), o))(t)
	for _, version := range []string{"12", "13"} {
		assemble(t, version, result.PTX, "-arch="+s.arch())
	}
	return result
}

func vector(length int) string {
	var names []string
	for i := range length {
		names = append(names, fmt.Sprint("%r", i))
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// product is a wgmma of so many columns, whose left matrix is the given operand.
func product(columns int, left string) string {
	return fmt.Sprintf(`wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n%dk8.f32.tf32.tf32 %s, %s, %%rd1, 1, 1, 1;
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
st.global.b32 [%%rd1], %%r0;`, columns, vector(columns/2), left)
}

const useOfAccumulator = "mov.u32 %r0, tile; st.shared.b32 [%r0], 1;"

func TestRegisterCaps(t *testing.T) {
	const (
		inRegisters = "{%r190, %r191, %r192, %r193}"
		gridBarrier = "mov.u32 %r1, %envreg2; st.global.b32 [%rd1], %r1;"
	)
	tensorLoad := "tcgen05.ld.sync.aligned.32x32b.x64.b32 " + vector(64) + ", [%r190]; st.global.b32 [%rd1], %r0;"
	addedCap := regexp.MustCompile(`\n\.maxnreg (\d+)\n`)

	for name, c := range map[string]struct {
		sample
		asked int
		want  string
	}{
		"no bounds":                   {want: "64"},
		"a cap that was asked for":    {asked: 100, want: "100"},
		"bounds":                      {sample: sample{bounds: ".reqntid 128"}},
		"a low cap of its own":        {sample: sample{bounds: ".maxnreg 24"}},
		"a cap that it did not reach": {sample: sample{bounds: ".maxnreg 128"}, want: "64"},
		"a cap over its bounds":       {sample: sample{bounds: ".maxntid 32, 24 .maxnreg 128"}, want: "80"},
		"a grid's barrier":            {sample: sample{bounds: ".maxntid 256", body: gridBarrier}, want: "32"},
		"the widest product":          {sample: sample{target: "sm_90a", body: product(256, "%rd1")}, want: "168"},
		"that, with too low a cap":    {sample: sample{target: "sm_90a", body: product(256, "%rd1")}, asked: 64, want: "168"},
		"a product that just fits":    {sample: sample{target: "sm_90a", body: product(72, "%rd1")}, want: "64"},
		"that, from registers":        {sample: sample{target: "sm_90a", body: product(72, inRegisters)}, want: "72"},
		"a load from tensor memory":   {sample: sample{body: tensorLoad}, want: "96"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := ""
			if match := addedCap.FindStringSubmatch(c.instrumented(t, Options{Registers: c.asked}).PTX); match != nil {
				got = match[1]
			}
			testkit.Equal(t, "cap", got, c.want)
		})
	}
}

func TestUnusualFormsStillAssemble(t *testing.T) {
	for name, s := range map[string]sample{
		"full constant memory": {outside: ".const .b32 table[128][128];", body: "ld.const.b32 %r1, [table];"},
		"a label that is spelled like a modifier": {
			body: "x: mov.u32 %r1, %tid.x; x10: add.s32 %r1, %r1, 0x10; @%p1 bra x; sync: bar.sync 0; @%p2 bra x10;",
		},
		"a register's name in two widths": {
			body: "{ .reg .b32 a; ld.shared.b32 %r1, [a]; } { .reg .b64 a, %r<2>; ld.global.b32 %r2, [a]; ld.b32 %r2, [%r1]; }",
		},
		"a table of branches": {body: "table: .branchtargets a, b; brx.idx %r1, table; a: ret; b: ret;"},
		"an indirect call": {
			body: `{ .param .b32 a; st.param.b32 [a], 1; shape: .callprototype _ (.param .b32 _); call %rd1, (a), shape; }`,
		},
		"spaces in an opcode and a guard": {body: "@ ! %p1 ld .global .b32 %r1, [%rd1 + 4 + 8];"},
		"copies that read less": {
			body: "@%p1 cp.async.ca.shared.global [%r1], [%rd1], 16, %r2; cp.async.ca.shared.global [%r1], [%rd1], 8, %p2;" +
				"cp.async.cg.shared.global.L2::cache_hint [%r1], [%rd1], 16, 4, %rd2;",
		},
		"stores of each kind of value": {
			body: ".reg .f16 half; .reg .f32 single; .reg .f64 double; .reg .b8 byte; .reg .v2 .b32 pair;" +
				"st.shared.v2.b16 [%r1], {half, %h1}; st.shared.v2.f32 [%r1], {single, 0f3F800000}; st.shared.f64 [%r1], double;" +
				"st.shared.b8 [%r1], byte; st.shared.b8 [%r1], -1; st.shared.v2.b32 [%r1], pair; st.shared.b32 [%r1], pair.x;",
		},
		"an accumulator that is read, and then added to": {
			target: "sm_90a",
			body: "mov.pred %p1, -1;" + useOfAccumulator + strings.Replace(product(8, "%rd1"), "1, 1, 1;", "%p1, 1, 1;", 1) +
				"bar.sync 0; bar.sync 0;",
		},
		"a chain of carries": {body: "add.cc.u32 %r1, %r1, 1; mov.b32 %r3, 0; addc.u32 %r2, %r2, %r3;"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Equal(t, "kernels", s.instrumented(t, Options{}).Kernels, 1)
		})
	}
}

func TestKernelsThatProbesWouldBreakAreLeft(t *testing.T) {
	wide := ".func f() { .reg .b32 %r<128>; .reg .b64 %rd1; " + product(256, "%rd1") + " }"
	for why, s := range map[string]sample{
		"shared memory in an inner scope": {body: "{ .shared .b8 more[40000]; st.shared.b8 [more], 1; }"},
		"between addc.u32 and its carry":  {body: "add.cc.u32 %r1, %r1, 1; ld.b32 %r3, [%rd1]; addc.u32 %r2, %r2, %r3;"},
		"needs any number of registers":   {target: "sm_90a", outside: wide, body: "call f;"},
		"another value in an accumulator": {
			target: "sm_90a", body: useOfAccumulator + strings.Replace(product(8, "%rd1"), "1, 1, 1;", "0, 1, 1;", 1),
		},
		"give it launch bounds": {outside: ".extern .func f();", body: "call f;"},
	} {
		result := instrumented(t, s.source())
		testkit.Equal(t, why, result.PTX, s.source())
		testkit.Contains(t, fmt.Sprint(result.Notes), "k is left as it is", why)
	}
}

func TestInstrumentedModulesLinkTogether(t *testing.T) {
	args := []string{"-arch=sm_90", "-o", os.DevNull}
	for _, name := range []string{"a", "b"} {
		source := header + ".visible " + kernelOf(name, "ret;")
		object := filepath.Join(t.TempDir(), name+".cubin")
		probed := testkit.File(t, name+".ptx", instrumented(t, source).PTX)
		runCUDATool(t, "13", "ptxas", "-c", "-arch=sm_90", probed, "-o", object)
		args = append(args, object)
	}
	runCUDATool(t, "13", "nvlink", args...)
}
