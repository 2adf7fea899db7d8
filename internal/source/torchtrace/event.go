package torchtrace

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// members yields the keys and values of an object that has been validated. Most events are of no
// interest, and this finds that out from their first bytes.
func members(object []byte) func(func(key, value []byte) bool) {
	return func(yield func(key, value []byte) bool) {
		for rest := object; len(rest) > 0 && object[0] == '{'; {
			open := bytes.IndexByte(rest, '"')
			if open < 0 {
				return
			}
			rest = rest[open:]
			key := rest[1 : length(rest)-1]
			rest = rest[len(key)+2:]
			for rest[0] <= ' ' || rest[0] == ':' {
				rest = rest[1:]
			}
			n := length(rest)
			if !yield(key, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// length returns that of the valid JSON value that b starts with, and that does not end b.
func length(b []byte) int {
	for i, depth := 0, 0; ; i++ {
		switch b[i] {
		case '"':
			for escaped := true; escaped; {
				i += 1 + bytes.IndexByte(b[i+1:], '"')
				escaped = b[i-1] == '\\' && (i-len(bytes.TrimRight(b[:i], `\`)))%2 == 1
			}
			if depth == 0 {
				return i + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			} else if depth--; depth == 0 {
				return i + 1
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i
			}
		}
	}
}

const annotation = gpulog.WorkKinds

// Older versions capitalise the categories, and have no prefix on them.
var categories = map[string]gpulog.WorkKind{
	`"kernel"`: gpulog.Kernel, `"Kernel"`: gpulog.Kernel, `"mtia_ccp_events"`: gpulog.Kernel, `"user_annotation"`: annotation,
	`"gpu_memcpy"`: gpulog.Copy, `"Memcpy"`: gpulog.Copy, `"gpu_memset"`: gpulog.Copy, `"Memset"`: gpulog.Copy,
}

func (r *reader) event(object []byte) error {
	var e struct{ category, name, start, duration, pid, tid, args []byte }
	for key, value := range members(object) {
		switch string(key) {
		case "ph":
			if string(value) != `"X"` {
				return nil
			}
		case "cat":
			if _, wanted := categories[string(value)]; !wanted {
				return nil
			}
			e.category = value
		case "name":
			e.name = value
		case "ts":
			e.start = value
		case "dur":
			e.duration = value
		case "pid":
			e.pid = value
		case "tid":
			e.tid = value
		case "args":
			e.args = value
		}
	}
	if e.category == nil {
		return nil
	}
	start, ok := nanoseconds(e.start)
	duration, alsoOK := nanoseconds(e.duration)
	if start += r.base; !ok || !alsoOK || start < 0 || start+duration < start {
		return errors.New("its ts or dur is missing, negative or not a number")
	}
	w := gpulog.Work{Kind: categories[string(e.category)], Start: start, End: start + duration, Count: 1, Device: uint8(whole(e.pid)), Stream: uint32(whole(e.tid))}
	if w.Kind == annotation {
		r.region(e.name, &w)
		return nil
	}
	if w.Kind == gpulog.Kernel {
		w.Name = r.intern(e.name)
	} else if w.Direction = gpulog.Memset; !bytes.HasSuffix(e.category, []byte(`set"`)) {
		w.Direction = direction(e.name)
	}
	readArgs(&w, e.args)
	r.Work = append(r.Work, w)
	return nil
}

func readArgs(w *gpulog.Work, args []byte) {
	for key, value := range members(args) {
		switch string(key) {
		case "device":
			w.Device = uint8(whole(value))
		case "context":
			w.Context = uint32(whole(value))
		case "stream":
			w.Stream = uint32(whole(value))
		case "correlation":
			w.Correlation = uint32(whole(value))
		case "bytes":
			w.Bytes = whole(value)
		case "registers per thread":
			w.Registers = uint16(whole(value))
		case "shared memory":
			w.Shared = uint32(whole(value))
		case "grid", "block":
			for i := 0; i < 3 && len(value) > 0; i++ {
				var item []byte
				if item, value, _ = bytes.Cut(value, []byte{','}); key[0] == 'g' {
					w.Grid[i] = uint32(whole(item))
				} else {
					w.Block[i] = uint16(whole(item))
				}
			}
		}
	}
}

// whole returns the first number in a value, such as 7 in "stream 7", or 0.
func whole(value []byte) (n uint64) {
	for started := false; len(value) > 0; value = value[1:] {
		if digit := value[0] - '0'; digit <= 9 {
			n, started = n*10+uint64(digit), true
		} else if started {
			break
		}
	}
	return n
}

// nanoseconds reads microseconds. A float64 could not hold both a date and its fraction.
func nanoseconds(value []byte) (int64, bool) {
	value = bytes.Trim(value, `"`)
	integer, fraction, _ := bytes.Cut(value, []byte{'.'})
	micros, err := strconv.ParseInt(string(integer), 10, 64)
	if err != nil || bytes.ContainsAny(fraction, "eE") {
		f, err := strconv.ParseFloat(string(value), 64)
		return int64(f * 1e3), err == nil && f >= 0 && f < math.MaxInt64/1e3
	}
	digits := [3]byte{'0', '0', '0'}
	copy(digits[:], fraction)
	return micros*1e3 + int64(whole(digits[:])), value[0] != '-' && micros < math.MaxInt64/1000
}

func unquote(value []byte) string {
	s, _ := jsontext.AppendUnquote(nil, value) // it mends broken UTF-8, and says so
	return string(s)
}

func (r *reader) intern(value []byte) uint32 {
	id, ok := r.names[string(value)]
	if !ok {
		if id = r.Process.Intern(unquote(value)); id != 0 {
			r.names[string(value)] = id
		}
	}
	return id
}

// NVIDIA's are like "Memcpy HtoD", AMD's "CopyHostToDevice" and Intel's "Memcpy M2D".
var directions = regexp.MustCompile(`([HMDAP])(?:to|2|ostTo|eviceTo|eerTo)([HMDAP])`)

func direction(name []byte) gpulog.Direction {
	m := directions.FindSubmatch(name)
	if m == nil {
		return gpulog.OtherDirection
	}
	return map[string]gpulog.Direction{
		"HD": gpulog.HostToDevice, "DH": gpulog.DeviceToHost, "DD": gpulog.DeviceToDevice, "HH": gpulog.HostToHost, "PP": gpulog.PeerToPeer,
	}[strings.NewReplacer("M", "H", "A", "D").Replace(string(m[1])+string(m[2]))]
}

func (r *reader) region(name []byte, w *gpulog.Work) {
	r.regions++
	g := gpulog.Region{ID: r.regions, Start: w.Start, End: w.End, Thread: w.Stream, Count: 1, Flags: gpulog.HasHostTime}
	if step, ok := bytes.CutPrefix(name, []byte(`"ProfilerStep#`)); ok {
		g.Step, g.Flags, name = int64(whole(step)), g.Flags|gpulog.HasStep, []byte(`"ProfilerStep"`)
	}
	g.Name = r.intern(name)
	r.Regions = append(r.Regions, g)
}
