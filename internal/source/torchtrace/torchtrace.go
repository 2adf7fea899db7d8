// Package torchtrace reads the JSON traces that PyTorch's profiler exports, without holding them in memory.
package torchtrace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Recognize reports whether a file that starts with head may be a trace.
func Recognize(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	return len(head) > 0 && (head[0] == '{' || head[0] == '[')
}

// Names in traces are the workload's own, and the profiler writes them as they are.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

type reader struct {
	gpulog.Batch
	sink    gpulog.Sink
	in      *jsontext.Decoder
	base    int64
	events  bool // the list was found
	regions uint64
	names   map[string]uint32 // by their JSON
	fault   error
}

// Read delivers the events that are whole, and then returns the first fault with its offset.
// base is added to times if the trace does not give its own before its events; see [Base].
func Read(name string, in io.Reader, base int64, sink gpulog.Sink) error {
	r := &reader{sink: sink, in: jsontext.NewDecoder(in, lenient), base: base, names: map[string]uint32{}}
	r.Process = gpulog.NewProcess(gpulog.Facts{"program": "pytorch", "session": name})
	err := r.document(true)
	if err == nil && !r.events {
		return errors.New("this JSON has no traceEvents, so it is not a PyTorch profiler trace")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the trace is cut at offset %d", r.in.InputOffset())
	}
	r.Exit = gpulog.Clean
	sink.Consume(&r.Batch)
	return errors.Join(r.fault, err)
}

// Base returns the time that a trace's times count from. Some versions write it after the events.
func Base(in io.Reader) int64 {
	r := &reader{in: jsontext.NewDecoder(in, lenient)}
	r.Process = gpulog.NewProcess(gpulog.Facts{})
	_ = r.document(false) // Read reports the faults
	return r.base
}

func (r *reader) document(withEvents bool) error {
	if r.in.PeekKind() == '[' && withEvents {
		return r.list()
	}
	start, err := r.in.ReadToken()
	for err == nil && start.Kind() == '{' && r.in.PeekKind() != '}' && (withEvents || r.base == 0) {
		var key jsontext.Token
		if key, err = r.in.ReadToken(); err != nil {
			break
		}
		switch name := key.String(); {
		case name == "traceEvents" && withEvents && r.in.PeekKind() == '[':
			err = r.list()
		case name == "traceEvents" && r.in.PeekKind() == '[':
			err = r.each(func(jsontext.Value) {})
		case name == "baseTimeNanoseconds" && !r.events:
			err = json.UnmarshalDecode(r.in, &r.base)
		case name == "deviceProperties":
			err = r.devices()
		case name == "distributedInfo" && !r.events:
			var info struct {
				Rank *int `json:"rank"`
			}
			if err = json.UnmarshalDecode(r.in, &info); info.Rank != nil {
				r.Process.Facts["RANK"] = strconv.Itoa(*info.Rank)
			}
		default:
			err = r.in.SkipValue()
		}
	}
	return err
}

func (r *reader) devices() error {
	var all []map[string]jsontext.Value
	err := json.UnmarshalDecode(r.in, &all)
	for _, d := range all {
		id := string(d["id"])
		facts := gpulog.Facts{"uuid": "device-" + id}
		for own, theirs := range map[string]string{"name": "name", "sms": "numSms", "compute_major": "computeMajor", "compute_minor": "computeMinor"} {
			facts[own] = string(bytes.Trim(d[theirs], `"`))
		}
		index, _ := strconv.Atoi(id)
		r.Process.Devices[uint8(index)] = facts
	}
	return err
}

func (r *reader) each(f func(jsontext.Value)) error {
	_, err := r.in.ReadToken()
	for err == nil && r.in.PeekKind() != ']' {
		var value jsontext.Value
		if value, err = r.in.ReadValue(); err == nil {
			f(value)
		}
	}
	if err == nil {
		_, err = r.in.ReadToken()
	}
	return err
}

func (r *reader) list() error {
	r.events = true
	return r.each(func(value jsontext.Value) {
		if err := r.event(value); err != nil {
			r.Losses = append(r.Losses, gpulog.Loss{Records: 1, Reason: gpulog.Damaged})
			if r.fault == nil {
				r.fault = fmt.Errorf("the event at offset %d: %w", r.in.InputOffset()-int64(len(value)), err)
			}
		}
		if len(r.Work)+len(r.Regions)+len(r.Losses) >= 2048 {
			r.sink.Consume(&r.Batch)
			r.Reset()
		}
	})
}
