package crash

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Cause is the kind of a crash, as a label.
type Cause string

// The causes.
const (
	IllegalAddress     Cause = "illegal_address"
	MisalignedAddress  Cause = "misaligned_address"
	DeviceAssert       Cause = "device_assert"
	IllegalInstruction Cause = "illegal_instruction"
	StackOverflow      Cause = "stack_overflow"
	LaunchFailed       Cause = "launch_failed"
	Timeout            Cause = "timeout"
	Hardware           Cause = "hardware"
	OutOfMemory        Cause = "out_of_memory"
	Killed             Cause = "killed"
)

// Causes lists them all.
var Causes = []Cause{
	IllegalAddress, MisalignedAddress, DeviceAssert, IllegalInstruction, StackOverflow, LaunchFailed, Timeout, Hardware,
	OutOfMemory, Killed,
}

// causesByCode has the driver's errors. Any other is a launch that failed.
var causesByCode = map[uint32]Cause{
	gpulog.OutOfMemory: OutOfMemory,

	214: Hardware, // ECC_UNCORRECTABLE
	220: Hardware, // NVLINK_UNCORRECTABLE
	226: Hardware, // CONTAINED
	700: IllegalAddress,
	702: Timeout,
	710: DeviceAssert,
	714: StackOverflow,
	715: IllegalInstruction,
	716: MisalignedAddress,
	717: IllegalAddress,     // INVALID_ADDRESS_SPACE
	718: IllegalInstruction, // INVALID_PC
}

var sentences = map[Cause]string{
	IllegalAddress:     "a kernel used an illegal address",
	MisalignedAddress:  "a kernel used a misaligned address",
	DeviceAssert:       "an assertion failed in a kernel",
	IllegalInstruction: "a kernel ran an illegal instruction",
	StackOverflow:      "a kernel's stack overflowed or was corrupt",
	LaunchFailed:       "a kernel failed",
	Timeout:            "the driver stopped a kernel that ran too long",
	Hardware:           "the GPU had an error of memory or NVLink",
	OutOfMemory:        "the GPU ran out of memory",
	Killed:             "the process ended without exiting, as by a signal",
}

// Sentence says what happened, in lower case and with no full stop. For a cause of a later release it is the label.
func (c Cause) Sentence() string {
	if sentence, known := sentences[c]; known {
		return sentence
	}
	return string(c)
}

// BlamesKernel reports whether one of a crash's suspects caused it. Otherwise they are only what was in flight.
func (c Cause) BlamesKernel() bool { return c != Hardware && c != OutOfMemory && c != Killed }
