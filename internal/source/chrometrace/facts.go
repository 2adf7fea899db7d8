package chrometrace

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// wholeFact reads a number that describes the trace. It reports false for none, and notes a fault for anything else
// that is not a whole number from low to high.
func (r *reader) wholeFact(what string, value []byte, low, high int64) (int64, bool) {
	if isAbsent(value) {
		return 0, false
	}
	number, ok := wholeNumber(value)
	if !ok || number < low || number > high {
		r.faults.add(fmt.Errorf("%s is %.40q, which is not a whole number from %d to %d", what, value, low, high))
		return 0, false
	}
	return number, true
}

// inTime reports whether a fact can still apply to all of the events, and otherwise notes a fault.
func (r *reader) inTime(what string) bool {
	if r.streaming != nil {
		r.faults.add(fmt.Errorf("%s comes after the events, which could not wait for it: %w", what, r.streaming))
	}
	return r.streaming == nil
}

// readBaseTime takes the value of "baseTimeNanoseconds".
func (r *reader) readBaseTime(value jsontext.Value) {
	if baseTime, ok := r.wholeFact(baseTimeKey, value, 0, maxTime); ok && r.inTime(baseTimeKey) {
		r.baseTime = baseTime
	}
}

// readRank takes the value of "distributedInfo".
func (r *reader) readRank(info jsontext.Value) {
	const what = "the rank"
	if rank, ok := r.wholeFact(what, memberOf(info, "rank"), -1, math.MaxInt32); ok && r.inTime(what) {
		r.batch.Process.Facts["RANK"] = strconv.FormatInt(rank, 10)
	}
}

// deviceFacts maps the keys of a device's properties in a trace to those of our facts.
var deviceFacts = map[string]string{
	"name":         "name",
	"numSms":       "sms",
	"computeMajor": "compute_major",
	"computeMinor": "compute_minor",
}

// readDevice takes an element of "deviceProperties".
func (r *reader) readDevice(properties jsontext.Value) {
	facts := gpulog.Facts{}
	for key, value := range members(properties) {
		if fact, known := deviceFacts[string(key)]; known {
			facts[fact] = factText(value)
		}
		if string(key) != "id" {
			continue
		}
		if id, ok := r.wholeFact("a device's id", value, 0, math.MaxUint8); ok {
			r.addDevice(uint8(id), facts)
		}
	}
}

func (r *reader) addDevice(id uint8, facts gpulog.Facts) {
	facts["uuid"] = fmt.Sprint("device-", id) // a trace has no UUIDs
	r.batch.Process.Devices[id] = facts
}

// factText returns a value as text, and a whole number in its plain spelling.
func factText(value []byte) string {
	const maxBytes = 256

	if number, ok := wholeNumber(value); ok {
		return strconv.FormatInt(number, 10)
	}
	text := bytes.Trim(value, `"`)
	return string(text[:min(len(text), maxBytes)])
}
