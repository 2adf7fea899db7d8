package ptx

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestMixes(t *testing.T) {
	for instruction, want := range map[string]string{
		"fma.rn.f32":      "float_single=1 flops=2",
		"fma.rn.f32x2":    "expanded=1 float_single=1 flops=4",
		"add.f32x2":       "expanded=1 float_single=1 flops=2",
		"fma.rn.f32.bf16": "float_single=1 flops=2",
		"fma.rn.f16x2":    "float_half=1 flops16=4",
		"mul.bf16":        "float_half=1 flops16=1",
		"ex2.approx.f32":  "flops=1 special=1",
		"fma.rn.f64":      "float_double=1 flops64=2",
		"div.rn.f64":      "expanded=9 expanded64=9 float_double=1 flops64=1",
		"sqrt.rn.f64":     "expanded=9 expanded64=10 flops64=1 special=1",
		"cvt.rn.f32.f64":  "expanded64=1 other=1",
		"@p add.f32":      "float_single=1",
		"add.u16x2":       "integer_arithmetic=1",
		"rem.u32":         "expanded=24 integer_arithmetic=1",
		"fma.rn.f128":     "other=1",
	} {
		o := parseOp(instruction + " a, b;")
		got := mix{}
		got.add(&o)
		testkit.Equal(t, instruction, got.String(), want)
	}
}

func TestWhatInstructionsHide(t *testing.T) {
	for instruction, want := range map[string]string{
		"ld.global.nc.L1::no_allocate.v4.f32 {a, b, c, d}, [p]": "",
		"cp.async.wait_group 0":                                 "",
		"bar.sync 0":                                            "",
		"bar.sync 1, 64":                                        threadOrder,
		"atom.acq_rel.gpu.add.u32 a, [p], 1":                    threadOrder,
		"st.bulk.weak.shared::cta [p], 4096, 0":                 sharedAccesses,
		"sured.b.add.1d.u32.trap [s, {x}], a":                   globalAccesses,
		"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 a":     work,
		"st.async.mbarrier::complete_tx::bytes.b32 [p], a, [b]": allButWork,
		"cp.reduce.async.bulk.global.shared::cta.add.u32 [p]":   allButWork,
		"teleport.b32 a, b":                                     everything,
		"ld.global.v16.b32 a, [p]":                              everything,
		"add.e4m3x2 a, b, c":                                    everything,
		"ldmatrix.sync.aligned.m32n8.x1.b16 a, [p]":             everything,
	} {
		o := parseOp(instruction + ";")
		testkit.Equal(t, instruction, o.opaque().hides, want)
		if _, isProbed := o.access(); isProbed && want == everything {
			t.Errorf("%s gets a probe", instruction)
		}
	}
}

func TestMatrixRows(t *testing.T) {
	for instruction, lanes := range map[string]int{
		"ldmatrix.sync.aligned.m8n8.x1.b16 {a}, [p]":                           8,
		"ldmatrix.sync.aligned.m8n16.x2.b8x16.b6x16_p32 {a, b}, [p]":           16,
		"ldmatrix.sync.aligned.m16n16.x1.trans.b8 {a, b}, [p]":                 16,
		"ldmatrix.sync.aligned.m16n16.x2.trans.b8x16.b4x16_p64 {a,b,c,d}, [p]": 32,
		"stmatrix.sync.aligned.m16n8.x4.trans.b8 [p], {a, b, c, d}":            32,
	} {
		o := parseOp(instruction + ";")
		a, _ := o.access()
		testkit.Equal(t, instruction, []int{a.lanes, a.bytes}, []int{lanes, 16})
	}
}

func TestAddressesThatAreNotUnderstoodAreReported(t *testing.T) {
	for _, body := range []string{
		"ld.shared.b8 %h1, tile[4];",
		"ld.shared.b32 %r1, [tile+4*2];",
		"ld.shared.b32 %r1, [256];",
		"ld.b32 %r1, [tile];",
		"mapa.u64 %rd2, %rd1, 1; ld.b32 %r1, [%rd2];",
	} {
		result := instrumented(t, sample{body: body}.source())
		testkit.Contains(t, fmt.Sprint(result.Notes), "addresses that are not understood")
	}
}

func TestSizesOfSharedVariables(t *testing.T) {
	for declaration, want := range map[string]string{
		".shared .align 16 .v4 .f32 a[8];": "0x100000000000080",
		".shared .b16 b, a[4][0x10];":      "0x100000000000080",
		".extern .shared .b8 a[];":         "%dynamic_smem_size",
	} {
		result := instrumented(t, sample{outside: declaration, body: "mov.u32 %r1, a;"}.source())
		testkit.Contains(t, result.PTX, want)
	}

	result := instrumented(t, sample{outside: ".shared .b8 a[4*4];", body: "mov.u32 %r1, a; mov.u32 %r2, tile;"}.source())
	testkit.Equal(t, "one size is unknown, and there are ranges", strings.Contains(result.PTX, "%gpulog_a, tile"), false)
}

func TestOtherFilesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"// nothing\n":                     "it is empty",
		"\x7fELF\x02\x01\x00":              "it is a cubin",
		"\x50\xed\x55\xba\x01\x00\x10\x00": "it is a fat binary",
		"\x1f\x8b\x08\x00":                 "it is compressed",
		"\nFatbin ptx code:\n====":         "a listing from cuobjdump",
		"/* k */ __global__ void k() {}":   "it is CUDA source",
		"import triton\n@triton.jit\n":     "run --probe",
	} {
		_, err := Instrument(source, Options{})
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}
