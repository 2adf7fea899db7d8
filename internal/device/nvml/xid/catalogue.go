// Package xid knows what the errors of NVIDIA's driver mean, and which reports are of one fault.
package xid

import (
	"slices"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// The codes that have a meaning elsewhere.
const (
	OffTheBus      = 79
	RecoveryAction = 154
)

// entry describes some XIDs. Its remedy follows the immediate action in NVIDIA's catalogue.
type entry struct {
	codes     []uint32
	meaning   string
	remedy    device.Remedy
	byProgram bool
	advice    string
}

const useSanitizer = "debug the program with compute-sanitizer"

func codes(all ...uint32) []uint32 { return all }

// nvlink5 are the errors of the units of Blackwell's NVLinks. The kernel's message says whether one was fatal.
var nvlink5 = codes(144, 145, 146, 147, 148, 149, 150)

var catalogue = []entry{
	// A program's faults. They end that program, and leave the GPU well.
	{
		codes: codes(13), byProgram: true, advice: useSanitizer,
		meaning: "a kernel raised an exception, such as an access out of range",
	},
	{codes: codes(31), byProgram: true, advice: useSanitizer, meaning: "a kernel used an address that is not mapped"},
	{codes: codes(43), byProgram: true, meaning: "the GPU stopped a program after a fault in it; the GPU itself is well"},
	{
		codes: codes(45), byProgram: true,
		meaning: "the driver cleaned up after an earlier error, or after a program that was killed",
	},
	{codes: codes(69), byProgram: true, meaning: "the graphics engine got a command that it does not allow"},

	// Nothing needs doing at once.
	{codes: codes(14, 106, 107), meaning: "a test message"},
	{codes: codes(37, 38, 66, 67), meaning: "the graphics engine's firmware objected to a request, or was slow"},
	{codes: codes(44), meaning: "the graphics engine had a fault between two contexts"},
	{codes: codes(63), meaning: "a page or row of memory was marked for retirement or remapping"},
	{codes: codes(92), meaning: "ECC is correcting many errors"},
	{codes: codes(93), meaning: "the InfoROM has been written more often than it is rated for"},
	{codes: codes(108, 137), meaning: "a program made an access over NVLink that the other GPU refused"},
	{codes: codes(121), meaning: "an error on the chip-to-chip link was corrected"},
	{codes: codes(141), meaning: "CUDA's fast path had an error"},
	{codes: nvlink5, meaning: "an NVLink had an error; the driver's recovery action says if it needs anything"},
	{codes: codes(152, 153), meaning: "the deep learning accelerator had a fault, or timed out"},
	{codes: codes(RecoveryAction), meaning: "the driver's recovery action has changed"},
	{codes: codes(157, 161), meaning: "a faulty part of the GPU had no spare to take its place"},
	{codes: codes(160), meaning: "a memory channel was marked for repair"},
	{codes: codes(162, 163, 164, 165), meaning: "power smoothing went on or off, or is wearing out"},
	{codes: codes(171), meaning: "the uncorrected error of XID 48 was in DRAM"},
	{codes: codes(172), meaning: "the uncorrected error of XID 48 was in SRAM"},

	{codes: codes(54), remedy: device.Inspect, meaning: "a power cable is not connected"},
	{codes: codes(61), remedy: device.Inspect, meaning: "a microcontroller hit a breakpoint"},
	{codes: codes(78), remedy: device.Inspect, meaning: "a virtual GPU did not start, as when its drivers do not match"},
	{codes: codes(142), remedy: device.Inspect, meaning: "a video encoder had an error"},
	{codes: codes(166, 170), remedy: device.Inspect, meaning: "an NVLink had an error under confidential computing"},
	{codes: codes(167), remedy: device.Inspect, meaning: "a PCIe request timed out"},
	{codes: codes(168), remedy: device.Inspect, meaning: "the GPU has less memory, after errors in its protected region"},
	{codes: codes(169), remedy: device.Inspect, meaning: "the security processor halted"},

	{codes: codes(8), remedy: device.RestartJob, meaning: "the GPU stopped processing, as with a kernel that never ends"},
	{
		codes: codes(11, 25, 32, 80), remedy: device.RestartJob,
		meaning: "a program's commands to the GPU were invalid or corrupt",
	},
	{
		codes:  codes(39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135),
		remedy: device.RestartJob, meaning: "a copy engine raised an exception",
	},
	{codes: codes(60), remedy: device.RestartJob, meaning: "the security processor raised an exception"},
	{
		codes:  codes(68, 83, 84, 88, 89, 96, 97, 98),
		remedy: device.RestartJob, meaning: "a video decoder raised an exception",
	},
	{
		codes:  codes(82, 99, 100, 101, 102, 103, 104, 105),
		remedy: device.RestartJob, meaning: "a JPEG decoder raised an exception",
	},
	{codes: codes(86, 139), remedy: device.RestartJob, meaning: "an optical flow engine raised an exception"},
	{codes: codes(94), remedy: device.RestartJob, meaning: "a memory error was contained to one program"},

	{codes: codes(46, 158), remedy: device.Reset, meaning: "the GPU timed out, and has stopped processing"},
	{codes: codes(48), remedy: device.Reset, meaning: "memory had an error that ECC could not correct"},
	{codes: codes(62), remedy: device.Reset, meaning: "a microcontroller halted"},
	{codes: codes(64), remedy: device.Reset, meaning: "a page or row of memory could not be retired or remapped"},
	{codes: codes(74), remedy: device.Reset, meaning: "an NVLink failed"},
	{codes: codes(95), remedy: device.Reset, meaning: "a memory error could not be contained"},
	{codes: codes(109), remedy: device.Reset, meaning: "a context switch timed out"},
	{codes: codes(110), remedy: device.Reset, meaning: "the GPU had a security fault"},
	{codes: codes(119), remedy: device.Reset, meaning: "the GPU's system processor did not answer in time"},
	{codes: codes(120), remedy: device.Reset, meaning: "the GPU's system processor failed"},
	{codes: codes(136), remedy: device.Reset, meaning: "an NVLink could not be trained"},
	{codes: codes(140), remedy: device.Reset, meaning: "an ECC error could not be recovered"},
	{codes: codes(143), remedy: device.Reset, meaning: "the GPU did not initialise"},
	{codes: codes(155), remedy: device.Reset, meaning: "software took an NVLink down"},
	{codes: codes(156), remedy: device.Reset, meaning: "a faulty part of the GPU waits for a spare to take its place"},
	{codes: codes(159), remedy: device.Reset, meaning: "a request over the chip-to-chip link failed"},

	{codes: codes(OffTheBus), remedy: device.Reboot, meaning: "the GPU fell off the bus"},
	{codes: codes(151), remedy: device.Reboot, meaning: "the keys of confidential computing could not be rotated"},
}

var (
	fatalLinkError = entry{remedy: device.Reset, meaning: "an NVLink had a fatal error"}
	// The catalogue sends the codes that it calls unused to NVIDIA's support.
	unlisted = entry{remedy: device.Inspect, meaning: "an error that is rare or new: see NVIDIA's catalogue of XIDs"}
)

func entryOf(code uint32) entry {
	i := slices.IndexFunc(catalogue, func(e entry) bool { return slices.Contains(e.codes, code) })
	if i < 0 {
		return unlisted
	}
	return catalogue[i]
}

func (e entry) report(code uint32) device.XIDReport {
	report := device.XIDReport{Code: code, Meaning: e.meaning, Remedy: e.remedy, ByProgram: e.byProgram, Advice: e.advice}
	if e.remedy != device.Healthy {
		report.Meaning += "; " + e.remedy.String()
	}
	return report
}

// Report describes an error by its code.
func Report(code uint32) device.XIDReport { return entryOf(code).report(code) }

// FatalReport is [Report] for an error that the kernel's message calls fatal.
func FatalReport(code uint32) device.XIDReport {
	if slices.Contains(nvlink5, code) {
		return fatalLinkError.report(code)
	}
	return Report(code)
}

// Meaning says what happened in an error that counts against health. Its code is in decimal.
func Meaning(code string) string {
	number, _ := strconv.ParseUint(code, 10, 32)
	if slices.Contains(nvlink5, uint32(number)) {
		return fatalLinkError.meaning
	}
	return entryOf(uint32(number)).meaning
}
