package stacks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

var (
	// vendorLibrary matches the files of the driver, the runtime, NVIDIA's libraries and this project's.
	vendorLibrary = regexp.MustCompile(`^lib(cuda|cudart|cupti|gpulog|OpenCL|nccl|nvjpeg|nvshmem\w*|npp\w+|nvinfer\w*|` +
		`cu(blas|dnn|fft|rand|solver|sparse|tensor|file)\w*)[.-]`)
	// vendorSymbol matches what of those is linked into a program, and the stubs that compilers write for a launch.
	vendorSymbol = regexp.MustCompile(`^(_Z[LNK]*\d+)?_*(` +
		`(cu|cuda|cublas|cudnn|cufft|curand|cusolver|cusparse|nccl)[A-Z]|(lib)?cudart|(thrust|cub)\d)|_device_stub_`)
)

// nativeLine names the innermost of the program's own functions, as in "step in solver".
func nativeLine(frames []gpulog.Frame, kernels *kernelSymbols) Line {
	for i, f := range frames {
		if f.Code != gpulog.NativeCode || isVendors(frames[i:]) || kernels.has(f.Name) {
			continue
		}
		line := Line{File: text.Printable(path.Base(f.File)), Function: text.Printable(kernelname.Function(f.Name))}
		line.Label = keepEnd(line.Function, maxContext) + " in " + keepEnd(line.File, maxFile)
		return line
	}
	return Line{}
}

// isVendors reports whether the first frame is a vendor's. A runtime that is linked in has symbols only for its entry
// points, so a frame with none goes by its next caller in the same file that has one.
func isVendors(frames []gpulog.Frame) bool {
	file := frames[0].File
	if vendorLibrary.MatchString(file) {
		return true
	}
	named := slices.IndexFunc(frames, func(f gpulog.Frame) bool {
		return f.File != file || !strings.HasPrefix(f.Name, "0x")
	})
	return named >= 0 && frames[named].File == file && vendorSymbol.MatchString(frames[named].Name)
}

// kernelSymbols is the set of a process's names. A function of the host with a kernel's name is that kernel's stub.
// It fills only as it is asked, so a Python program has none.
type kernelSymbols struct {
	process *gpulog.Process
	names   map[string]bool
	lastID  uint32
	memory  quota.Account
}

func (k *kernelSymbols) has(symbol string) bool {
	const entryBytes = 48 // the text is the process's own

	if k.names == nil {
		k.names = map[string]bool{}
	}
	for k.process.Name(k.lastID+1) != gpulog.Other && k.memory.Take(entryBytes) {
		k.lastID++
		k.names[k.process.Name(k.lastID)] = true
	}
	return k.names[symbol]
}
