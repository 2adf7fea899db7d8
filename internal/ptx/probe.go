package ptx

import (
	"fmt"
	"strconv"
	"strings"
)

// This file writes the PTX of each kind of probe. A probe puts the two words of its record in %gpulog_a and %gpulog_b,
// and calls a function of the runtime. For an access or a range, the words are an address and an extent.
// %gpulog_w and %gpulog_p are scratch registers.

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
	if k.is32Bit[a.base] || k.is32Bit[strings.TrimRight(a.base, "0123456789")] {
		k.emit("add.s32 %%gpulog_w, %s, %s; cvt.u64.u32 %%gpulog_a, %%gpulog_w;", a.base, a.offset)
	} else {
		k.emit("mov.u64 %%gpulog_a, %s; add.s64 %%gpulog_a, %%gpulog_a, %s;", a.base, a.offset)
	}

	if a.lanes > 0 && a.lanes < warpSize {
		guard = k.guardLanes(guard, a.lanes)
	}

	extent := a.bytes
	if a.space == sharedSpace {
		extent |= sharedExtent
	}
	k.emit("mov.b64 %%gpulog_b, %#x;", extent)

	function := recordWords
	if a.space == genericSpace {
		function = recordGeneric
	}
	k.call(guard, function, a.kind)
}

// guardLanes returns a guard that holds where the given one does, but only in a warp's first lanes.
func (k *kernel) guardLanes(guard string, lanes int) string {
	k.emit("mov.u32 %%gpulog_w, %%laneid;")
	if guard == unguarded {
		k.emit("setp.lt.u32 %%gpulog_p, %%gpulog_w, %d;", lanes)
	} else {
		k.emit("setp.lt.and.u32 %%gpulog_p, %%gpulog_w, %d, %s;", lanes, strings.TrimPrefix(guard, "@"))
	}
	return "@%gpulog_p"
}

// probeSharedRange declares a shared variable as a range that accesses may lie in.
func (k *kernel) probeSharedRange(variable sharedVariable) {
	k.emit("mov.u64 %%gpulog_a, %s;", variable.name)
	if variable.dynamic {
		k.emit("mov.u32 %%gpulog_w, %%dynamic_smem_size; cvt.u64.u32 %%gpulog_b, %%gpulog_w; "+
			"or.b64 %%gpulog_b, %%gpulog_b, %#x;", sharedExtent)
	} else {
		k.emit("mov.b64 %%gpulog_b, %#x;", variable.bytes|sharedExtent)
	}
	k.call(unguarded, recordWords, "bounds "+variable.name)
}

// probeArgumentRange declares the range that starts where the named parameter points.
func (k *kernel) probeArgumentRange(parameter string, r Range) {
	k.emit("ld.param.u64 %%gpulog_a, [%s]; mov.b64 %%gpulog_b, %d;", parameter, r.Bytes)
	k.call(unguarded, recordWords, fmt.Sprintf("%s argument %d", r.Kind, r.Parameter))
}
