package ptx

import (
	"slices"
	"strings"
)

// family is some instructions that count alike in a mix.
type family struct {
	names     string
	class     string // for arithmetic and comparisons, the type completes it
	flops     int    // for each floating-point value of the result
	modifiers string // all that are understood
}

// The classes that depend on an instruction's modifiers.
const (
	arithmetic = "arithmetic"
	comparison = "comparison"
	memory     = "memory"
)

// anyModifier is for instructions whose modifiers cannot change what [op.opaque] says of them.
const anyModifier = "*"

// Modifiers that several families share.
const (
	integers    = " b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 "
	floats      = " f16 f16x2 bf16 bf16x2 f32 f32x2 f64 "
	numbers     = integers + floats + " u16x2 s16x2 "
	smallFloats = " tf32 e4m3x2 e5m2x2 e2m1x2 e2m3x2 e3m2x2 ue8m0x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4 "
	rounding    = " rn rz rm rp ftz sat relu "
	relations   = " eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor "
	spaces      = " global shared shared::cta shared::cluster local const param param::entry param::func "
	ordering    = " weak volatile relaxed acquire release acq_rel mmio cta cluster gpu sys "
	caching     = " ca cg cs lu cv wb wt nc L2::cache_hint L2::64B L2::128B L2::256B " +
		" L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate " +
		" L2::evict_normal L2::evict_first L2::evict_last "
	accesses = numbers + spaces + ordering + caching + " v2 v4 v8 "
)

// families has every instruction of PTX 9.0. An instruction or a modifier that is not here is not understood.
var families = []family{
	{names: "add sub mul", class: arithmetic, flops: 1, modifiers: numbers + rounding + "cc hi lo wide"},
	{names: "mad fma", class: arithmetic, flops: 2, modifiers: numbers + rounding + "cc hi lo wide oob"},
	{names: "div", class: arithmetic, flops: 1, modifiers: numbers + rounding + "approx full"},
	{names: "abs neg min max copysign", class: arithmetic, modifiers: numbers + "ftz relu NaN xorsign abs"},
	{names: "rem addc subc madc mul24 mad24 sad dp4a dp2a", class: arithmetic, modifiers: integers + "cc hi lo sat"},
	{
		names: "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 " +
			"vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4",
		class: arithmetic, modifiers: integers + relations + "sat add min max clamp wrap po shr7 shr15",
	},
	{names: "sin cos ex2 lg2 sqrt rsqrt rcp tanh", class: "special", flops: 1, modifiers: floats + rounding + "approx"},
	{names: "setp set selp slct", class: comparison, modifiers: numbers + relations + "ftz"},
	{names: "testp", class: comparison, modifiers: floats + "finite infinite number notanumber normal subnormal"},
	{
		names: "and or xor not cnot shl shr shf lop3 bfe bfi bfind bmsk brev popc clz fns szext prmt",
		class: "integer_logic", modifiers: integers + "pred l r clamp wrap and or shiftamt f4e b4e rc8 ecl ecr rc16",
	},

	{names: "ld ldu st", class: memory, modifiers: accesses + "async bulk mbarrier::complete_tx::bytes"},
	{
		names: "atom red", class: memory,
		modifiers: accesses + "and or xor cas exch add inc dec min max noftz async mbarrier::complete_tx::bytes",
	},
	{
		names: "ldmatrix stmatrix", class: "memory_on_chip",
		modifiers: "sync aligned trans shared shared::cta m8n8 m8n16 m16n8 m16n16 x1 x2 x4 b8 b16 b8x16 b6x16_p32 b4x16_p64",
	},
	{
		names: "cp", class: "memory_off_chip",
		modifiers: spaces + caching + numbers + "async commit_group wait_group wait_all read mbarrier arrive noinc " +
			"bulk bulk_group reduce prefetch L2 tensor 1d 2d 3d 4d 5d tile tile::gather4 tile::scatter4 im2col im2col::w " +
			"im2col::w::128 im2col_no_offs mbarrier::complete_tx::bytes multicast::cluster cta_group::1 cta_group::2 " +
			"cp_mask and or xor add inc dec min max noftz",
	},
	{names: "tex tld4 suld sust sured multimem tensormap discard", class: "memory_off_chip", modifiers: anyModifier},
	{names: "prefetch prefetchu applypriority", class: "memory_off_chip", modifiers: spaces + caching + "L1 L2 tensormap"},
	{names: "mma wmma wgmma tcgen05", class: "tensor", modifiers: anyModifier},

	{names: "bra brx call ret exit trap", class: "control", modifiers: "uni idx"},
	{
		names: "bar barrier", class: "parallelism",
		modifiers: ordering + "sync arrive wait red aligned warp popc and or pred u32",
	},
	{names: "mbarrier membar fence clusterlaunchcontrol", class: "parallelism", modifiers: anyModifier},
	{
		names: "vote shfl match redux activemask elect", class: "parallelism",
		modifiers: integers + "f32 pred sync all any uni ballot up down bfly idx add min max and or xor abs NaN",
	},
	{names: "griddepcontrol", class: "parallelism", modifiers: "launch_dependents wait"},

	{names: "mov", class: "other", modifiers: numbers + "pred v2 v4"},
	{
		names: "cvt", class: "other",
		modifiers: numbers + smallFloats + rounding + "rna rs rni rzi rmi rpi satfinite pack u2 s2 u4 s4",
	},
	{names: "cvta isspacep mapa getctarank", class: "other", modifiers: integers + spaces + "to"},
	{names: "movmatrix", class: "other", modifiers: "sync aligned m8n8 trans b16"},
	{names: "alloca stacksave stackrestore nanosleep brkpt pmevent", class: "other", modifiers: integers + "mask local"},
	{names: "createpolicy istypep txq suq setmaxnreg", class: "other", modifiers: anyModifier},
}

// definition is an instruction's family, with its modifiers as a set.
type definition struct {
	family
	understood map[string]bool
}

var definitions = define(families)

func define(all []family) map[string]*definition {
	byName := map[string]*definition{}
	for _, f := range all {
		d := &definition{family: f, understood: map[string]bool{}}
		for modifier := range strings.FieldsSeq(f.modifiers) {
			d.understood[modifier] = true
		}
		for name := range strings.FieldsSeq(f.names) {
			byName[name] = d
		}
	}
	return byName
}

// definition returns nil unless the instruction and all of its modifiers are understood.
func (o *op) definition() *definition {
	d := definitions[o.name]
	if d == nil || d.modifiers == anyModifier {
		return d
	}
	if slices.ContainsFunc(o.modifiers, func(modifier string) bool { return !d.understood[modifier] }) {
		return nil
	}
	return d
}
