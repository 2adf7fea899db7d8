package ptx

import (
	"fmt"
	"strconv"
	"strings"
)

// This file writes the PTX of each kind of probe. A probe puts the two words of its record in %gpulog_a and %gpulog_b,
// and calls a function of the runtime. For an access or a range, the words are an address and an extent.
// %gpulog_v, %gpulog_w and %gpulog_p are scratch registers.

// The runtime's functions.
const (
	recordWords   = "gpulog_probe"  // records the two words as they are
	recordGeneric = "gpulog_access" // first finds which space a generic address is in
)

// sharedExtent marks an extent as being in shared memory. An extent has the space in its top byte, above the size.
const sharedExtent = 1 << 56

const warpSize = 32

// unguarded is the guard of a probe that every active thread runs.
const unguarded = ""

// emit writes one line of the probed copy.
func (k *kernel) emit(format string, args ...any) {
	if k.module.isFull() {
		return
	}
	line := "\t" + fmt.Sprintf(format, args...) + "\n"
	k.probed.add(line)
	k.module.addedBytes += len(line)
}

// call declares a site with the given text, and has the threads that pass guard record the two words under it.
func (k *kernel) call(guard, function, text string) {
	if k.module.isFull() {
		return
	}
	symbol, words := k.module.declareSite(k.at, text)
	k.emit("cvta.global.u64 %%gpulog_site, %s;", symbol)

	k.emit("{")
	arguments := []string{"%gpulog", "%gpulog_site", strconv.Itoa(words), "%gpulog_a", "%gpulog_b"}
	for i, argument := range arguments {
		k.emit(".param .b64 gpulog_%d; st.param.b64 [gpulog_%[1]d], %s;", i, argument)
	}
	k.emit("%s call %s, (gpulog_0, gpulog_1, gpulog_2, gpulog_3, gpulog_4);", guard, function)
	k.emit("}")
}

// probeMark records only that threads came by.
func (k *kernel) probeMark(guard, text string) {
	k.emit("mov.b64 %%gpulog_a, 0; mov.b64 %%gpulog_b, 0;")
	k.call(guard, recordWords, text)
}

// probeBranch records 1 for each thread that takes the branch with this guard, and 0 for the others.
func (k *kernel) probeBranch(guard string) {
	ifTrueIfFalse := "1, 0"
	if strings.HasPrefix(guard, "@!") {
		ifTrueIfFalse = "0, 1"
	}
	predicate := strings.TrimLeft(guard, "@!")
	k.emit("selp.b64 %%gpulog_a, %s, %s; mov.b64 %%gpulog_b, 0;", ifTrueIfFalse, predicate)
	k.call(unguarded, recordWords, "branch")
}

func (k *kernel) probeAccess(guard string, a access) {
	if bits, _ := k.registers.bits(a.base); bits == 32 {
		k.emit("add.s32 %%gpulog_w, %s, %s; cvt.u64.u32 %%gpulog_a, %%gpulog_w;", a.base, a.offset)
	} else {
		k.emit("mov.u64 %%gpulog_a, %s; add.s64 %%gpulog_a, %%gpulog_a, %s;", a.base, a.offset)
	}

	if a.lanes > 0 && a.lanes < warpSize {
		k.emit("mov.u32 %%gpulog_w, %%laneid;")
		guard = k.guardWhere(guard, "lt", a.lanes)
	}

	extent := a.bytes
	if a.space == sharedSpace {
		extent |= sharedExtent
	}
	if a.limit == "" {
		k.emit("mov.b64 %%gpulog_b, %#x;", extent)
	} else {
		guard = k.limitCopy(guard, a)
	}

	text := a.kind
	if a.kind == "store" && a.space == sharedSpace && k.addDigest(a.values) {
		text += " digest"
	}

	function := recordWords
	if a.space == genericSpace {
		function = recordGeneric
	}
	k.call(guard, function, text)
}

// limitCopy sets the extent to the bytes that a cp.async really reads. The guard that it returns leaves out the threads
// that read none, whose addresses may be anything.
func (k *kernel) limitCopy(guard string, a access) string {
	if bits, _ := k.registers.bits(strings.TrimPrefix(a.limit, "!")); bits == predicateBits {
		k.emit("selp.b32 %%gpulog_w, 0, %d, %s;", a.bytes, a.limit)
	} else {
		k.emit("mov.b32 %%gpulog_w, %s;", a.limit)
	}
	k.emit("cvt.u64.u32 %%gpulog_b, %%gpulog_w;")
	return k.guardWhere(guard, "gt", 0)
}

// guardWhere returns a guard that holds where the given one does, and %gpulog_w has a relation to a value.
func (k *kernel) guardWhere(guard, relation string, value int) string {
	if guard == unguarded {
		k.emit("setp.%s.u32 %%gpulog_p, %%gpulog_w, %d;", relation, value)
	} else {
		k.emit("setp.%s.and.u32 %%gpulog_p, %%gpulog_w, %d, %s;", relation, value, strings.TrimPrefix(guard, "@"))
	}
	return "@%gpulog_p"
}

// probeSharedRange declares a shared variable as a range that accesses may lie in.
func (k *kernel) probeSharedRange(v variable) {
	k.emit("mov.u64 %%gpulog_a, %s;", v.name)
	if v.dynamic {
		k.emit("mov.u32 %%gpulog_w, %%dynamic_smem_size; cvt.u64.u32 %%gpulog_b, %%gpulog_w; "+
			"or.b64 %%gpulog_b, %%gpulog_b, %#x;", sharedExtent)
	} else {
		k.emit("mov.b64 %%gpulog_b, %#x;", v.bytes|sharedExtent)
	}
	k.call(unguarded, recordWords, "bounds "+v.name)
}

// probeArgumentRange declares the range that starts where the named parameter points.
func (k *kernel) probeArgumentRange(parameter string, r Range) {
	k.emit("ld.param.u64 %%gpulog_a, [%s]; mov.b64 %%gpulog_b, %d;", parameter, r.Bytes)
	k.call(unguarded, recordWords, fmt.Sprintf("%s argument %d", r.Kind, r.Parameter))
}
