// Package stacks says which line of the user's code a stack stands for, and how much of a device's time each stack has.
package stacks

import (
	"fmt"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Lines names the stacks of one process.
type Lines struct{ process *gpulog.Process }

// NewLines returns those of a process.
func NewLines(p *gpulog.Process) *Lines { return &Lines{process: p} }

// Of returns a label such as "train.py:15, in DataLoader", or "" for a stack that is not known.
func (l *Lines) Of(stack uint32) string {
	for frame := range l.process.Stack(stack) {
		if frame.Code == gpulog.OwnCode {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
	return ""
}

// Close gives back the memory.
func (l *Lines) Close() {}
