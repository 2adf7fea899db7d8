package stacks

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Telling returns the frames that tell a person something, the innermost first. It leaves out the wrappers and private
// helpers of frameworks and of the standard library, and the insides of imports and of vendors' libraries.
func Telling(frames []gpulog.Frame) []gpulog.Frame {
	var kept []gpulog.Frame
	imported := importedModule(frames)
	for i, f := range frames {
		preference := preferenceOf(f)
		isWrapper := (preference == framework || preference == standardLibrary) && passesOn.MatchString(f.Name)
		isVendorsCode := f.Code == gpulog.NativeCode && isVendors(frames[i:])
		if i == imported || i > imported && !isWrapper && !isVendorsCode && !isImporter(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

func isImporter(f gpulog.Frame) bool { return strings.HasPrefix(f.File, "<frozen importlib") }

// importedModule returns the index of the outermost module that the user's innermost frame waits to import, or -1.
func importedModule(frames []gpulog.Frame) int {
	user, _ := usersFrame(frames)
	inImport := false
	for i, f := range slices.Backward(frames[:user]) {
		if inImport && f.Name == "<module>" {
			return i
		}
		inImport = inImport || isImporter(f)
	}
	return -1
}
