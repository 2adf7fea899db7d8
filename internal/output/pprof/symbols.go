package pprof

import (
	"strings"

	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// symbol is a function as a profile names it. Its text is printable.
type symbol struct {
	name, file string
	mangled    string // if it is, so that pprof can show the whole name on request
}

// symbolOf names a frame's function.
func symbolOf(f gpulog.Function) symbol {
	switch f.Code {
	case gpulog.BackwardMark:
		return symbol{name: "[backward]"}
	case gpulog.AfterMark:
		return symbol{name: "[after this launch]"}
	case gpulog.NativeCode:
		return nativeSymbol(f.Name, text.Printable(f.File))
	default:
		return symbol{name: text.Printable(f.Name), file: text.Printable(f.File)}
	}
}

// nativeSymbol names a kernel, or a function of a program or a library.
func nativeSymbol(raw, file string) symbol {
	s := symbol{name: kernelname.Of(raw).Label, file: file}
	if strings.HasPrefix(raw, "_Z") && raw != s.name {
		s.mangled = text.Printable(raw)
	}
	if strings.HasPrefix(raw, "0x") && file != "" { // pprof tells functions apart by name alone
		s.name = file + "+" + s.name
	}
	return s
}

// symbols are a profile's functions, and the lines in them, which pprof calls locations. All processes share them.
type symbols struct {
	memory    *memory
	mapping   *profile.Mapping
	functions []*profile.Function
	locations []*profile.Location

	functionOf map[symbol]*profile.Function // with no mangled name, which a trace of the same kernel lacks
	locationOf map[profile.Line]*profile.Location
	ofFrame    map[gpulog.Frame]*profile.Location
}

func newSymbols(m *memory) symbols {
	return symbols{
		memory: m,
		// This tells pprof that there is no program to look symbols up in, and no need to.
		mapping:    &profile.Mapping{ID: 1, File: "[gpu]", HasFunctions: true, HasFilenames: true, HasLineNumbers: true},
		functionOf: map[symbol]*profile.Function{},
		locationOf: map[profile.Line]*profile.Location{},
		ofFrame:    map[gpulog.Frame]*profile.Location{},
	}
}

func (s *symbols) frame(frame gpulog.Frame) *profile.Location {
	location := s.ofFrame[frame]
	if location == nil {
		location = s.location(symbolOf(frame.Function), frame.Line)
		s.ofFrame[frame] = location
		s.memory.take(locationBytes + len(frame.File) + len(frame.Name))
	}
	return location
}

func (s *symbols) location(in symbol, number uint32) *profile.Location {
	line := profile.Line{Function: s.function(in), Line: int64(number)}
	location := s.locationOf[line]
	if location == nil {
		location = &profile.Location{ID: uint64(len(s.locations) + 1), Mapping: s.mapping, Line: []profile.Line{line}}
		s.locations = append(s.locations, location)
		s.locationOf[line] = location
		s.memory.take(locationBytes)
	}
	return location
}

func (s *symbols) function(f symbol) *profile.Function {
	key := symbol{name: f.name, file: f.file}
	function := s.functionOf[key]
	if function == nil {
		// A system name that equals the name would make pprof cut out all that is in brackets.
		function = &profile.Function{ID: uint64(len(s.functions) + 1), Name: f.name, SystemName: f.mangled, Filename: f.file}
		s.functions = append(s.functions, function)
		s.functionOf[key] = function
		s.memory.take(functionBytes + textCopies*(len(f.name)+len(f.file)+len(f.mangled)))
	}
	return function
}
