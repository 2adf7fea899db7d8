package gpulog

import (
	"hash/maphash"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// dictionaryUse is what a share of the dictionary is for. No use can take the room or the ids of another.
type dictionaryUse int

const (
	descriptions dictionaryUse = iota // of the process and its devices
	kernelNames
	regionNames
	hostSites
	dictionaryUses
)

// dictionaryShares are the same in libgpulog.
var dictionaryShares = [dictionaryUses]struct {
	what       string
	firstBytes uint64 // of the first segment's dictionary
	most       int    // entries
	spareBytes int64  // of the folder's budget, which its growth leaves to the other uses
}{
	descriptions: {what: "descriptions of devices", firstBytes: 32 << 10, most: 1024},
	kernelNames:  {what: "names of kernels", firstBytes: 160 << 10, most: MaxNames / 2},
	regionNames:  {what: "names of regions", firstBytes: 32 << 10, most: MaxNames/2 - 1, spareBytes: 4 << 20},
	hostSites:    {what: "log sites", firstBytes: 32 << 10, most: 12288},
}

const (
	firstDictionaryBytes = 256 << 10

	// A use that has filled its share adds a segment to the file, each twice as large as its last.
	firstGrowthBytes = 256 << 10
	mostGrowths      = 4
	retryGrowthAfter = time.Second
)

// dictionary writes a [Writer]'s entries. They fill the segments in order, whichever use paid for each.
type dictionary struct {
	file     *writerFile
	host     wire.Segment
	segments []wire.Segment // the one that is being filled, and those after it
	shares   [dictionaryUses]dictionaryShare

	ids       map[string]uint32
	sites     map[uint64]bool
	lostNames map[uint64]bool // by hash, so that each is counted once
}

type dictionaryShare struct {
	words     uint64 // that are left
	entries   int
	growths   int
	refusedAt time.Time // by the folder's budget
	warned    bool
}

var lostNameSeed = maphash.MakeSeed()

func newDictionary(file *writerFile, host wire.Segment) dictionary {
	d := dictionary{
		file:      file,
		host:      host,
		segments:  []wire.Segment{host},
		ids:       map[string]uint32{},
		sites:     map[uint64]bool{},
		lostNames: map[uint64]bool{},
	}
	for use, share := range dictionaryShares {
		d.shares[use].words = share.firstBytes / frames.WordBytes
	}
	return d
}

// name returns a name's id, or 0 after counting it as lost.
func (d *dictionary) name(use dictionaryUse, name string, e *encoder) uint32 {
	if id, known := d.ids[name]; known {
		return id
	}
	id := uint32(len(d.ids) + 1)
	if d.add(use, e.textFrame(uint64(id), name), frames.NameEntry) {
		d.ids[strings.Clone(name)] = id // name may be part of a much larger string
		return id
	}

	hash := maphash.String(lostNameSeed, name)
	if !d.lostNames[hash] {
		d.host.Dropped[DictionaryFull].Add(1)
	}
	if len(d.lostNames) < MaxNames {
		d.lostNames[hash] = true
	}
	return 0
}

func (d *dictionary) addSite(site *Site) {
	if !d.sites[site.ID] && d.add(hostSites, site.entry(), frames.SiteEntry) {
		d.sites[site.ID] = true
	}
}

// add reports whether there was room for an entry, and warns the first time that a use has none.
func (d *dictionary) add(use dictionaryUse, frame []uint64, number frames.Kind) bool {
	share := &d.shares[use]
	if len(frame) <= frames.MaxWords && share.entries < dictionaryShares[use].most {
		if d.store(share, frame, number) || d.grow(use) && d.store(share, frame, number) {
			share.entries++
			return true
		}
	}

	if !share.warned {
		share.warned = true
		say("the log has no room for more than %d %s, so the rest count as dictionary_full",
			share.entries, dictionaryShares[use].what)
	}
	return false
}

func (d *dictionary) store(share *dictionaryShare, frame []uint64, number frames.Kind) bool {
	span := frames.Span(uint64(len(frame)))
	size := d.segments[0].Dict.Size()
	left := size - min(size, d.segments[0].DictHead.Load())

	// An entry that starts a segment also pays for the unused end of the one before.
	startsSegment := span > left
	cost := span
	if startsSegment {
		cost += left
	}
	if cost > share.words || startsSegment && len(d.segments) == 1 {
		return false
	}
	share.words -= cost

	head := size - left
	if startsSegment {
		d.segments = d.segments[1:]
		head = 0
	}
	frames.Seal(frame, 0, number, 0)
	d.segments[0].Dict.Put(head, frame)
	d.segments[0].DictHead.Store(head + span) // pairs with the load in pass.readDictionary
	return true
}

func (d *dictionary) grow(use dictionaryUse) bool {
	share := &d.shares[use]
	if share.growths == mostGrowths || time.Since(share.refusedAt) < retryGrowthAfter {
		return false
	}

	request := shm.Request{Spare: dictionaryShares[use].spareBytes, Optional: true}
	segment, err := d.file.addSegment(firstGrowthBytes<<share.growths, wire.Page, request) // its ring stays empty
	if err != nil {
		share.refusedAt = time.Now()
		return false
	}
	d.segments = append(d.segments, segment)
	share.words += segment.Dict.Size()
	share.growths++
	return true
}
