package stacks

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// frameworks are the packages that launch on behalf of a program, and are never the program.
var frameworks = []string{
	"torch", "functorch", "triton", "jax", "jaxlib", "flax", "optax", "tensorflow", "keras",
	"cupy", "cupyx", "cupy_backends", "numba", "numba_cuda", "numpy", "cuda", "pycuda", "pyopencl", "warp",
}

func packageOf(f gpulog.Frame) string {
	name, _, _ := strings.Cut(f.File, "/")
	return name
}

// preference is how well a frame stands for its stack.
type preference int

const (
	notPython preference = iota
	standardLibrary
	framework
	generated
	consoleScript
	application // an installed program, such as vLLM
	own
)

func preferenceOf(f gpulog.Frame) preference {
	switch f.Code {
	case gpulog.OwnCode:
		if isConsoleScript(f) {
			return consoleScript
		}
		return own
	case gpulog.InstalledCode:
		if slices.Contains(frameworks, packageOf(f)) {
			return framework
		}
		return application
	case gpulog.StandardCode:
		return standardLibrary
	case gpulog.GeneratedCode:
		return preferenceOfGenerated(f)
	}
	return notPython
}

// isConsoleScript reports the few lines that an installer writes to start a package, as in bin/vllm.
func isConsoleScript(f gpulog.Frame) bool {
	return f.Name == "<module>" && !strings.Contains(f.File, ".")
}

func preferenceOfGenerated(f gpulog.Frame) preference {
	switch {
	case isUnknown(f):
		return notPython
	case strings.HasPrefix(f.File, "<frozen "):
		return standardLibrary
	}
	return generated
}

// usersFrame returns the index of the innermost of the frames that stand best for a stack, if any is Python's.
func usersFrame(frames []gpulog.Frame) (at int, found bool) {
	best := notPython
	for i, f := range frames {
		if p := preferenceOf(f); p > best {
			best = p
			at = i
		}
	}
	return at, best != notPython
}

// splitName returns the class of a qualified name, or "" if it has none, and the function.
func splitName(name string) (class, function string) {
	parts := strings.Split(name, ".")
	last := len(parts) - 1
	if last == 0 || parts[last-1] == "<locals>" {
		return "", parts[last]
	}
	return parts[last-1], parts[last]
}
