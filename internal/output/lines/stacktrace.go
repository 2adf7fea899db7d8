package lines

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// maxStacktraceBytes is about the most that an incident's stacks take. Backends cut or refuse far longer attributes.
const maxStacktraceBytes = 32 << 10

// stacktrace returns the stacks of a host and of some suspects, each under a title, or "" if none is known.
func stacktrace(p *gpulog.Process, host uint32, streams []hang.Stream) string {
	var out strings.Builder
	out.WriteString(titledStack(p, "The host is at", host))
	for _, stream := range streams {
		for _, suspect := range stream.Suspects {
			stack := titledStack(p, suspect.Name.Label+" was launched at", suspect.Stack)
			if out.Len() > 0 && out.Len()+len(stack) > maxStacktraceBytes {
				return out.String() + "The stacks of further suspects are left out."
			}
			out.WriteString(stack)
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// titledStack has the outermost frame first, as Python does. If it is too long it keeps the innermost.
func titledStack(p *gpulog.Process, title string, stack uint32) string {
	var frames []string
	room := maxStacktraceBytes / 2
	for f := range p.Stack(stack) {
		frame := "  " + describeFrame(f) + "\n"
		room -= len(frame)
		if room < 0 {
			frames = append(frames, "  …\n")
			break
		}
		frames = append(frames, frame)
	}
	if len(frames) == 0 {
		return ""
	}
	slices.Reverse(frames)
	return title + ":\n" + strings.Join(frames, "")
}

func describeFrame(f gpulog.Frame) string {
	switch f.Code {
	case gpulog.BackwardMark:
		return "(the backward pass)"
	case gpulog.AfterMark:
		return "(some time after this launch)"
	case gpulog.NativeCode:
		return text.Printable(kernelname.Full(f.Name) + " in " + f.File)
	default:
		return fmt.Sprintf(`File "%s", line %d, in %s`, text.Printable(f.File), f.Line, text.Printable(f.Name))
	}
}
