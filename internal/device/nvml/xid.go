//go:build cgo && linux

package nvml

import (
	"cmp"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

func xidReport(code uint32, concerns func(*device.GPU) bool) device.XIDReport {
	if report, byProgram := programErrors[code]; byProgram {
		report.Code = code
		report.ByProgram = true
		report.Concerns = concerns
		return report
	}
	meaning := cmp.Or(meanings[code], "see NVIDIA's catalogue of XID errors")
	return device.XIDReport{Code: code, Meaning: meaning, Concerns: concerns}
}

const useSanitizer = "debug the program with compute-sanitizer"

// programErrors are the XIDs that a program causes.
var programErrors = map[uint32]device.XIDReport{
	13: {Meaning: "a kernel raised an exception, such as an access out of range", Advice: useSanitizer},
	31: {Meaning: "a kernel used an address that is not mapped", Advice: useSanitizer},
	43: {Meaning: "the GPU stopped a program after a fault in it; the GPU itself is well"},
	45: {Meaning: "the driver cleaned up after an earlier error, or after a program that was killed"},
	69: {Meaning: "the graphics engine got a command that it does not allow"},
}

// meanings says, for each other XID, what happened and what to do.
var meanings = map[uint32]string{
	8:   "the GPU stopped processing; check for overheating and for a kernel that never ends",
	32:  "commands to the GPU were corrupt, often on a bad PCIe link; check the slot and riser",
	38:  "the driver's firmware failed; reset the GPU",
	48:  "memory had an error that ECC could not correct; drain the node and reset the GPU",
	61:  "a microcontroller hit a breakpoint; reset the GPU",
	62:  "a microcontroller halted; reset the GPU",
	63:  "a page or row of memory was marked for retirement or remapping; reset the GPU when it is free",
	64:  "a page or row of memory could not be retired or remapped; drain the node and test the GPU",
	68:  "the video decoder raised an exception",
	74:  "an NVLink failed; reset the GPU, and check its links if this recurs",
	79:  "the GPU fell off the bus; reboot the node, and check its power and cooling",
	92:  "ECC is correcting many errors; test the GPU",
	94:  "a memory error was contained to one program; restart that program",
	95:  "a memory error could not be contained; drain the node and reset the GPU",
	109: "a context switch timed out; reset the GPU if this recurs",
	119: "the GPU's system processor did not answer in time; reset the GPU",
	120: "the GPU's system processor failed; reset the GPU",
	121: "an error on the chip-to-chip link was corrected",
	140: "an ECC error could not be recovered; reset the GPU",
	143: "the GPU did not initialise; reboot the node",
	154: "the driver asks for a recovery action; nvidia-smi -q names it",
}
