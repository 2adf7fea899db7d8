package gpulog

import (
	"bytes"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Limits on what one process can make a reader remember.
const (
	maxSites           = 1 << 14
	maxDictionaryWords = (32 << 20) / frames.WordBytes
)

// decoder turns one process's frames into batches.
type decoder struct {
	process         *Process
	kinds           *kindsByFrame
	dictionaryWords int
	estimator       estimator
	graphs          graphs
	clocks          clockOffsets
}

func newDecoder(kinds *kindsByFrame) *decoder {
	return &decoder{process: NewProcess(Facts{}), kinds: kinds}
}

// deliver hands the arena's records to sink and empties it.
func (d *decoder) deliver(a *arena, status Status, sink Sink) {
	a.Process = d.process
	a.Status = status
	d.estimator.apply(&a.Batch)
	a.Work = d.graphs.derive(a.Work)
	a.addRegionTimes()
	d.clocks.align(&a.Batch)

	sink.Consume(&a.Batch)

	a.Reset()
	a.forgetFrames()
	if status.Exit != Running {
		d.process.release()
		d.estimator.close()
		d.graphs.launches.Close()
	}
}

// canDecode reports whether the dictionary has what it takes to decode a frame.
func (d *decoder) canDecode(frame []uint64) bool {
	if frames.HeaderOf(frame).Kind() != frames.Log {
		return true
	}
	siteID := frames.Body(frame)[0]
	return d.process.Sites[siteID] != nil
}

// decode adds a checked frame, which lies in the arena's spare room, to the batch or the dictionary.
func (d *decoder) decode(a *arena, frame []uint64) {
	a.decoded += len(frame)
	number := frames.HeaderOf(frame).Kind()

	var wellFormed bool
	switch k := d.kinds[number]; {
	case k != nil:
		wellFormed = k.decodeFrame(a, frame, d.process)
	case number.IsEntry():
		wellFormed = d.addEntry(number, frames.Body(frame))
	default:
		a.loseFrame(frame, UnknownKind)
		return
	}
	if !wellFormed {
		a.loseFrame(frame, Damaged)
	}
}

// addEntry adds to the dictionary, and reports whether the entry was well formed and within the limits.
// The process's facts and its sites never change once they are there.
func (d *decoder) addEntry(number frames.Kind, body []uint64) bool {
	p := d.process
	id := body[0]
	if number == frames.SiteEntry && p.Sites[id] != nil {
		return true // each context that uses a site enters it
	}

	d.dictionaryWords += len(body)
	if d.dictionaryWords > maxDictionaryWords {
		return false
	}

	switch number {
	case frames.ProcessEntry:
		if len(p.Facts) == 0 {
			p.Facts = parseFacts(body[1:])
		}
	case frames.DeviceEntry:
		p.Devices[uint8(id)] = parseFacts(body[1:])
	case frames.ContextEntry:
		p.Contexts[uint16(id%wire.MaxSegments)] = parseFacts(body[1:])
	case frames.NameEntry:
		return p.addName(id, body[1:])
	case frames.SiteEntry:
		return p.addSite(parseSite(body))
	case frames.FunctionEntry:
		return p.addFunction(body)
	case frames.StackEntry:
		return p.addStack(body)
	}
	return true
}

func (p *Process) addName(id uint64, text []uint64) bool {
	if id == 0 || id >= MaxNames {
		return false
	}
	name, _, _ := bytes.Cut(frames.Bytes(text), []byte{0})
	p.keepName(int(id), name)
	return true
}

func (p *Process) addSite(site *Site) bool {
	if site == nil || len(p.Sites) >= maxSites {
		return false
	}
	p.keepSite(site)
	return true
}

func parseFacts(words []uint64) Facts {
	parsed := Facts{}
	for _, pair := range frames.Texts(words) {
		key, value, _ := strings.Cut(pair, "=")
		parsed[key] = value
	}
	return parsed
}
