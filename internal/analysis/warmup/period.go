package warmup

import (
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/lists"
)

// period has the sums of what began from its start until the next one's.
type period struct {
	start   int64
	kernels [][]Sum // by device, and by the id of a name; a map would cost each record many times as much
	graphs  map[uint32]Sum
	elapsed int64 // nanoseconds
	idle    idle.Parts
}

func newPeriod(start int64) period {
	return period{start: start, graphs: map[uint32]Sum{}, idle: idle.Parts{}}
}

func (p *period) bytes() int {
	const (
		emptyBytes = 256
		entryBytes = 64
	)
	bytes := emptyBytes + entryBytes*(len(p.kernels)+len(p.graphs)+len(p.idle))
	for _, kernels := range p.kernels {
		bytes += cap(kernels) * int(unsafe.Sizeof(Sum{}))
	}
	return bytes
}

// kernelsOn returns a device's sums, with a place for at least so many names.
func (p *period) kernelsOn(device uint8, names int) []Sum {
	lists.Lengthen(&p.kernels, int(device)+1)
	lists.Lengthen(&p.kernels[device], names)
	return p.kernels[device]
}

// makeRoomLike gives it a place for each of another's kernels at once, which is far cheaper than growing by one.
func (p *period) makeRoomLike(other *period) {
	for device, sums := range other.kernels {
		p.kernelsOn(uint8(device), len(sums))
	}
}

func (p *period) addGraph(graph uint32, more Sum) {
	sum := p.graphs[graph]
	sum.add(more)
	p.graphs[graph] = sum
}

func (p *period) addStretch(s idle.Stretch) {
	p.elapsed += s.Nanoseconds
	for _, part := range s.Parts {
		p.idle.Add(part)
	}
}

func (p *period) add(other *period) {
	for device, more := range other.kernels {
		sums := p.kernelsOn(uint8(device), len(more))
		for name := range more {
			sums[name].add(more[name])
		}
	}
	for graph, sum := range other.graphs {
		p.addGraph(graph, sum)
	}
	p.elapsed += other.elapsed
	for _, part := range other.idle {
		p.idle.Add(part)
	}
}

func (p *period) work() map[Work]Sum {
	work := map[Work]Sum{}
	for device, sums := range p.kernels {
		for name, sum := range sums {
			if sum != (Sum{}) {
				work[Work{Kind: gpulog.Kernel, Device: uint8(device), ID: uint32(name)}] = sum
			}
		}
	}
	for graph, sum := range p.graphs {
		work[Work{Kind: gpulog.Graph, ID: graph}] = sum
	}
	return work
}

// stretches returns its elapsed time as one stretch, or as none.
func (p *period) stretches(end int64) []idle.Stretch {
	if p.elapsed == 0 {
		return nil
	}
	return []idle.Stretch{{End: end, Nanoseconds: p.elapsed, Parts: p.idle.Sorted()}}
}
