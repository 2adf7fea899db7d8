package quda

import (
	"cmp"
	"errors"
	"hash/maphash"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

// trace is the state of reading a trace, which has a row for each call, in order.
// It has no clock, so each row is laid after the one before, starting at the file's date.
type trace struct {
	clock     int64                      // where the next row starts
	rows      int                        // how many whole ones have been read
	delivered int                        // how many at the start an earlier file has delivered already
	keys      map[uint64]bool            // by hashKey
	peaks     [len(memoryColumns)]uint64 // the last that were delivered
}

// memoryColumns hold the most bytes that QUDA had allocated until each call.
var memoryColumns = [...]struct {
	name string
	kind gpulog.MemoryKind
}{
	{name: "device-mem", kind: gpulog.DeviceMemory},
	{name: "pinned-mem", kind: gpulog.PinnedMemory},
	{name: "mapped-mem", kind: gpulog.MappedMemory},
	{name: "host-mem", kind: gpulog.HostMemory},
}

func (c columns) hasMemory() bool {
	for _, column := range memoryColumns {
		if c.has(column.name) {
			return true
		}
	}
	return false
}

const (
	maxCallSeconds = 1e6
	maxPeakBytes   = 1 << 60
)

func (f *file) startTrace() {
	if f.saved == 0 {
		f.batch.Process.MarkUndated()
	}
	f.trace = trace{
		clock:     max(f.saved, 1), // a time of 0 stands for none
		delivered: f.reader.deliveredRows(f.name, f.saved),
		keys:      map[uint64]bool{},
	}
}

func (f *file) endTrace() {
	if f.trace.delivered != allRows {
		f.reader.remember(f.name, f.saved, max(f.trace.rows, f.trace.delivered))
	}
}

func (f *file) readTraceRow(row []string) error {
	seconds, err := f.columns.number(row, "time", maxCallSeconds)
	if err != nil {
		return err
	}
	key, err := f.traceKey(row)
	if err != nil {
		return err
	}

	t := &f.trace
	if len(t.keys) < gpulog.MaxNames {
		t.keys[hashKey(key)] = true
	}
	start := t.clock
	duration := nanoseconds(seconds)
	t.clock += max(duration, 1) // no two rows start together, so each has its own memory figures
	t.rows++
	if t.rows <= t.delivered {
		return nil
	}

	badPeak := f.addPeaks(row, start) // the call itself still counts
	f.add(gpulog.Work{
		Kind:  gpulog.ModeledTrace,
		Name:  f.names.ID(key.String()),
		Start: start,
		End:   start + duration,
		Count: 1,
	})
	return badPeak
}

// addPeaks adds a record for each of a row's peaks that has changed, and for all in the first row to be delivered.
// It returns the fault of the first peak that is not a number.
func (f *file) addPeaks(row []string, now int64) error {
	t := &f.trace
	isFirst := t.rows == t.delivered+1

	var fault error
	for i, column := range memoryColumns {
		if !f.columns.has(column.name) {
			continue
		}
		peak, err := f.columns.wholeNumber(row, column.name, maxPeakBytes)
		if err != nil {
			fault = cmp.Or(fault, err)
			continue
		}
		if isFirst || peak != t.peaks[i] {
			t.peaks[i] = peak
			f.batch.Memory = append(f.batch.Memory, gpulog.Memory{Time: now, Kind: column.kind, Peak: peak, PeakOnly: 1})
		}
	}
	return fault
}

// traceKey reads the cells from the volume on. QUDA writes an empty cell there that the heading lacks: before the name
// of a kernel inside a policy, to indent it, and after any other name. Aux is QUDA's word for a kernel's parameters.
//
//	16x16 <tab>      <tab> name <tab> aux    inside a policy
//	16x16 <tab> name <tab>      <tab> aux    any other
func (f *file) traceKey(row []string) (kernelname.QUDAKey, error) {
	const keyCells = 3
	volume := f.columns.index("volume")
	if volume < 0 || len(row) < volume+keyCells {
		return kernelname.QUDAKey{}, errors.New("the row is not whole")
	}
	var after [3]string
	copy(after[:], row[volume+1:])

	key := kernelname.QUDAKey{Volume: row[volume]}
	isIndented := after[0] == ""
	switch {
	case isIndented:
		key.Name = after[1]
		key.Aux = after[2]
	case after[1] == "":
		key.Name = after[0]
		key.Aux = after[2]
	default: // the empty cell was edited out
		key.Name = after[0]
		key.Aux = after[1]
	}

	// An indented row always has an aux. This is a plain row with an empty name, whose aux we took for its name.
	if isIndented && key.Aux == "" {
		return key, errNoName
	}
	return key, checkKey(key)
}

var keySeed = maphash.MakeSeed()

// hashKey stands for a key, whose cells would keep their whole line in memory.
func hashKey(key kernelname.QUDAKey) uint64 { return maphash.Comparable(keySeed, key) }
