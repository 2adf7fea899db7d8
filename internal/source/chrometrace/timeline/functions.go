package timeline

import (
	"regexp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	mostFunctions     = gpulog.MaxStacks
	mostFunctionBytes = 16 << 20 // of their names in the trace
	mostNameBytes     = 256      // of a function's name, and of its file's
)

var (
	// The number in "train.py(12): step" is where the function was entered, which is mostly its first line. It is not
	// the line that made a call, so frames get none.
	functionSyntax = regexp.MustCompile(`(?s)^(.*)\(-?\d+\): (.*)$`)
	// A module's event encloses the call of its forward method, and numbers the instances of its class.
	moduleSyntax = regexp.MustCompile(`(?s)^nn\.Module: (.*?)(?:_\d+)?$`)
)

// pythonFunction is a function, or a module with its class as the name.
type pythonFunction struct {
	gpulog.Function
	isModule bool
}

func (f *pythonFunction) isForward() bool { return !f.isModule && f.Name == "forward" }

// functions numbers the names of a trace's Python events from 1. Those that found no room are 0.
type functions struct {
	list  []pythonFunction
	ids   map[string]uint32
	bytes int
	shed  int
}

var unknownFunction = pythonFunction{Function: gpulog.Function{Name: gpulog.Other, Code: gpulog.GeneratedCode}}

func (fs *functions) id(name []byte) uint32 {
	if id, known := fs.ids[string(name)]; known {
		return id
	}
	if len(fs.list) >= mostFunctions || fs.bytes+len(name) > mostFunctionBytes {
		fs.shed++
		return 0
	}

	own := string(name)
	fs.list = append(fs.list, parseFunction(own))
	fs.ids[own] = uint32(len(fs.list))
	fs.bytes += len(own)
	return uint32(len(fs.list))
}

func parseFunction(name string) pythonFunction {
	if match := moduleSyntax.FindStringSubmatch(name); match != nil {
		return pythonFunction{Function: gpulog.Function{Name: cut(match[1])}, isModule: true}
	}
	match := functionSyntax.FindStringSubmatch(name)
	if match == nil {
		return pythonFunction{Function: gpulog.Function{Name: cut(name), Code: gpulog.GeneratedCode}}
	}
	file, code := classifyFile(match[1])
	return pythonFunction{Function: gpulog.Function{File: cut(file), Name: cut(match[2]), Code: code}}
}

func cut(name string) string { return name[:min(len(name), mostNameBytes)] }

func (fs *functions) at(id uint32) *pythonFunction {
	if id == 0 {
		return &unknownFunction
	}
	return &fs.list[id-1]
}

// moduleInside returns the module whose forward method is still to come inside a call, given that outside it.
func (fs *functions) moduleInside(called, outside uint32) uint32 {
	switch f := fs.at(called); {
	case f.isModule:
		return called
	case f.isForward():
		return 0
	default:
		return outside
	}
}

// frameOf returns what a stack shows for a call. A module is no frame, but gives its class to its forward method.
func (fs *functions) frameOf(called, module uint32) (shown gpulog.Function, isFrame bool) {
	f := fs.at(called)
	shown = f.Function
	if module != 0 && f.isForward() {
		shown.Name = fs.at(module).Name + ".forward"
	}
	return shown, !f.isModule
}
