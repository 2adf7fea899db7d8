package testkit

import (
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

var (
	codesBySign = map[byte]gpulog.Code{
		'+': gpulog.InstalledCode, '-': gpulog.StandardCode, '?': gpulog.GeneratedCode, '!': gpulog.NativeCode,
	}
	marksByName = map[string]gpulog.Code{"backward": gpulog.BackwardMark, "after": gpulog.AfterMark}
)

// Stack gives a process a stack such as "train.py:20 <module>; +torch/serialization.py:967 save", the outermost frame
// first. A sign marks code as installed (+), standard (-), generated (?) or native (!).
// "backward" and "after" are marks.
func Stack(p *gpulog.Process, frames string) (id uint32) {
	for frame := range strings.SplitSeq(frames, "; ") {
		if frame != "" {
			id = p.InternStack(id, parseFrame(frame))
		}
	}
	return id
}

func parseFrame(s string) gpulog.Frame {
	var f gpulog.Frame
	if mark, ok := marksByName[s]; ok {
		f.Code = mark
		return f
	}
	if code, ok := codesBySign[s[0]]; ok {
		f.Code = code
		s = s[1:]
	}

	space := strings.LastIndexByte(s, ' ')
	file, line, _ := strings.Cut(s[:space], ":")
	number, _ := strconv.Atoi(line)
	f.File = file
	f.Name = s[space+1:]
	f.Line = uint32(number)
	return f
}
