package gpulog

// BusBytes returns the bytes that the calls moved over each rank's link. Divided by their time, that is the bus
// bandwidth of nccl-tests, which can be held against the link's speed whatever the operation and the number of ranks.
func (c *Collective) BusBytes() float64 {
	bytes := float64(c.Bytes)
	ranks := float64(max(c.Ranks, 1))
	ofOtherRanks := bytes * (ranks - 1) / ranks

	switch c.Operation {
	case AllReduce:
		return 2 * ofOtherRanks
	case AllGather, ReduceScatter, AllToAll, Gather, Scatter:
		return ofOtherRanks
	default:
		return bytes
	}
}
