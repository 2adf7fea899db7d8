package stacks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	backward = "backward"
	inside   = " > "
)

// contextOf says what the user's frame, at an index, was in: data loading, a backward pass, a module, or a call.
func contextOf(frames []gpulog.Frame, at int) string {
	if slices.ContainsFunc(frames, isDataLoader) {
		return "DataLoader"
	}
	if pass := slices.IndexFunc(frames, isBackward); pass >= 0 {
		// Modules run inside the pass when a checkpoint computes them again.
		return strings.Join(append([]string{backward}, modulesOf(frames[:pass])...), inside)
	}
	if modules := modulesOf(frames); len(modules) > 0 {
		return strings.Join(modules, inside)
	}
	return calleeOf(frames[:at])
}

func isDataLoader(f gpulog.Frame) bool { return strings.HasPrefix(f.File, "torch/utils/data/") }

// isBackward also knows the call that starts a pass, since the thread that waits in it has no mark.
func isBackward(f gpulog.Frame) bool {
	startsPass := f.File == "torch/autograd/__init__.py" && (f.Name == "backward" || f.Name == "grad")
	return startsPass || f.Code == gpulog.BackwardMark
}

// IsInModel reports whether a stack is part of one pass through a PyTorch module, forward or backward. A loop that
// generates tokens is not, even if a module has called it.
func IsInModel(p *gpulog.Process, stack uint32) bool {
	for f := range p.Stack(stack) {
		callsModule := f.File == "torch/nn/modules/module.py" && strings.HasSuffix(f.Name, "_call_impl")
		switch {
		case strings.HasSuffix(f.Name, "generate"):
			return false
		case callsModule || f.Code == gpulog.BackwardMark:
			return true
		}
	}
	return false
}

// modulesOf returns the innermost module's class that is not its framework's own, then the innermost if that differs.
func modulesOf(frames []gpulog.Frame) []string {
	hasFlax := slices.ContainsFunc(frames, func(f gpulog.Frame) bool { return packageOf(f) == "flax" })

	var innermost []string
	for i, f := range frames {
		class := moduleClass(frames[i:], hasFlax)
		switch {
		case class == "":
		case preferenceOf(f) != framework:
			return slices.Compact(append([]string{class}, innermost...))
		case innermost == nil:
			innermost = []string{class}
		}
	}
	return innermost
}

// moduleClass returns the class of the first frame if that is a module's, and otherwise "".
func moduleClass(frames []gpulog.Frame, hasFlax bool) string {
	f := frames[0]
	class, method := splitName(f.Name)

	// A custom autograd function has a forward method too.
	isFunction := len(frames) > 1 && frames[1].File == "torch/autograd/function.py"
	isTorchModule := !isFunction && (method == "forward" || strings.HasPrefix(method, "forward_"))
	isFlaxModule := hasFlax && method == "__call__" && (packageOf(f) == "flax" || preferenceOf(f) >= application)
	if f.Code == gpulog.GeneratedCode || !isTorchModule && !isFlaxModule {
		return ""
	}
	return strings.TrimLeft(class, "_") // as in _BatchNorm, the base of BatchNorm2d
}

// passesOn matches the functions that only hand a call on: closures, private helpers and dispatchers. Closures are also
// known by their usual names, since Python 3.10 does not qualify them.
var passesOn = regexp.MustCompile(
	`<|(^|\.)(_[^_.][^.]*|inner|wrapped\w*|decorate_\w+)$|torch_(function|dispatch)|(wrapper|with_filtered_traceback)$`)

// runsCompiled matches the functions of eval_frame.py that do. Its others keep a function from being compiled.
var runsCompiled = regexp.MustCompile(`(__call__|compile_wrapper)$|^_TorchDynamoContext`)

// calleeOf names what a line calls, given the frames inside it. It returns "" if that is only C.
func calleeOf(frames []gpulog.Frame) string {
	for _, f := range slices.Backward(frames) {
		switch {
		case f.Code != gpulog.InstalledCode && f.Code != gpulog.StandardCode:
		case f.File == "torch/_dynamo/eval_frame.py" && runsCompiled.MatchString(f.Name):
			return "torch.compile"
		case passesOn.MatchString(f.Name):
		case strings.Contains(f.Name, "."):
			return f.Name
		default:
			return importedFrom(f.File) + "." + f.Name
		}
	}
	return ""
}

// importedFrom returns the module under which users know a file's functions. Packages mostly offer them in the last
// folder that is not private: torch/serialization.py has torch.save.
func importedFrom(file string) string {
	folder := path.Dir(file)
	isPublicFile := folder == "." || folder == "torch/nn"
	if isPublicFile {
		folder = strings.TrimSuffix(file, ".py")
	}
	public, _, _ := strings.Cut(folder, "/_")
	return strings.ReplaceAll(public, "/", ".")
}
