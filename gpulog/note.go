package gpulog

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Note is one attribute of a region.
type Note struct {
	Region     uint64
	Key, Value string
}

var noteRules = rules[Note]{
	fold:   discard[Note],
	decode: decodeNotes,
	encode: encodeNotes,
	body:   "a region's id; `key=value` strings",
}

func decodeNotes(a *arena, frame []uint64, _ *Process) bool {
	body := frames.Body(frame)
	for _, pair := range frames.Texts(body[1:]) {
		key, value, _ := strings.Cut(pair, "=")
		a.Notes = append(a.Notes, Note{Region: body[0], Key: key, Value: value})
	}
	return true
}

func encodeNotes(e *encoder, number frames.Kind, notes []Note) {
	for _, note := range notes {
		frame := e.textFrame(note.Region, note.Key+"="+note.Value)
		e.emit(frame, number, 1, ordinary)
	}
}
