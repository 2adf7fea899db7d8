package gpulog

// Anchor ties a device's own clock to the clock of its [Work] records. A kernel read the device's clock at some moment
// between its start and its end.
type Anchor struct {
	DeviceTime int64  // nanoseconds on the device's global timer
	Start, End int64  `gpulog:"time"`
	Segment    uint32 // of the context that ran the kernel
	_          uint32
}

var anchorRules = rules[Anchor]{fold: discard[Anchor]}
