package tracegen

// arithmetic is the computing that probed threads did.
type arithmetic struct {
	fp16, fp32, fp64 int // FLOPs

	// About how many machine instructions each part of a multiprocessor was given. Each counts for a whole warp's lanes.
	issued, integer, special, double int
}

// What a multiprocessor starts in a cycle, besides what [multiplyAdds] has.
const (
	integerLanes = 64
	specialLanes = 16
	// mostHalfMultiplyAdds is the rate of the fastest GPUs. Some have half or a quarter of it.
	mostHalfMultiplyAdds = 256
)

// addFlops counts those of an event's mix.
func (a *arithmetic) addFlops(e *Event) {
	threads := len(e.Threads)
	a.fp16 += e.Mix[mixFlops16] * threads
	a.fp32 += e.Mix[mixFlops] * threads
	a.fp64 += e.Mix[mixFlops64] * threads
}

// addBlock counts one warp's run of a basic block.
func (a *arithmetic) addBlock(e *Event) {
	a.addFlops(e)
	a.issued += warpSize * (e.instructions() + e.Mix[mixExpanded])
	a.integer += warpSize * (e.Mix["integer_arithmetic"] + e.Mix["integer_logic"] + e.Mix["integer_comparison"])
	a.special += warpSize * e.Mix["special"]
	a.double += warpSize * (e.Mix["float_double"] + e.Mix[mixExpanded64])
}

func (a *arithmetic) flops() int { return a.fp16 + a.fp32 + a.fp64 }

// flopSeconds is the least time that the FLOPs can take. The units of each precision may work side by side.
func (a *arithmetic) flopSeconds(peak peaks) float64 {
	fp16Peak := flopsPerMultiplyAdd * mostHalfMultiplyAdds * peak.cycles
	return max(float64(a.fp16)/fp16Peak, float64(a.fp32)/peak.fp32, float64(a.fp64)/peak.fp64)
}

// instructionSeconds estimates how long all instructions keep the busiest part of the multiprocessors.
func (a *arithmetic) instructionSeconds(peak peaks) float64 {
	return max(
		float64(a.issued)*flopsPerMultiplyAdd/peak.fp32,
		float64(a.double)*flopsPerMultiplyAdd/peak.fp64,
		float64(a.integer)/(integerLanes*peak.cycles),
		float64(a.special)/(specialLanes*peak.cycles),
	)
}
