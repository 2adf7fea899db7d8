package gpulog

import "math"

// fold sums batches into a few records that give the same counters.
type fold struct {
	totals Batch
	index  map[any]int // into the slice of totals that the key's type stands for
}

// slot returns the total that key stands for, which starts as first.
func slot[T any](f *fold, totals *[]T, key any, first T) *T {
	i, ok := f.index[key]
	if !ok {
		i = len(*totals)
		f.index[key], *totals = i, append(*totals, first)
	}
	return &(*totals)[i]
}

func (f *fold) add(b *Batch) {
	if f.index == nil {
		f.index = map[any]int{}
	}
	t := &f.totals
	for i := range b.Work {
		w := &b.Work[i]
		key := Work{Name: w.Name, Kind: w.Kind, Flags: w.Flags | Folded, Device: w.Device, Direction: w.Direction}
		if len(t.Work) < MaxNames {
			key.Graph = w.Graph
		}
		sum := slot(f, &t.Work, key, key)
		sum.End, sum.Bytes, sum.Count = sum.End+w.Duration(), sum.Bytes+w.Bytes, sum.Count+w.Count
		sum.Queued, sum.Submitted = sum.Queued-wait(w.Queued, w.Start), sum.Submitted-wait(w.Submitted, w.Start)
		if sum.Count > math.MaxInt32 {
			delete(f.index, key)
		}
	}
	for i := range b.Regions {
		r := &b.Regions[i]
		if r.Flags&RegionOpen != 0 {
			continue
		}
		key := Region{Name: r.Name, Flags: r.Flags&^HasStep | RegionFolded}
		sum := slot(f, &t.Regions, key, key)
		sum.End, sum.DeviceTime, sum.Count = sum.End+r.End-r.Start, sum.DeviceTime+r.DeviceTime, sum.Count+r.Count
		sum.Queued, sum.Submitted = sum.Queued-wait(r.Queued, r.Start), sum.Submitted-wait(r.Submitted, r.Start)
		for d, joules := range r.Energy {
			sum.Energy[d] += joules
		}
		if sum.Count > math.MaxInt32 {
			delete(f.index, key)
		}
	}
	for i := range b.Logs {
		f.tally(b.Logs[i].Site, b.Logs[i].Tally())
	}
	for _, tally := range b.Tallies {
		f.tally(b.Process.Sites[tally.Site], tally)
	}
	for _, m := range b.Memory {
		*slot(f, &t.Memory, Memory{Kind: m.Kind, Device: m.Device}, m) = m
	}
	for _, l := range b.Losses {
		sum := slot(f, &t.Losses, l.Reason, Loss{Reason: l.Reason})
		sum.Records, sum.Bytes = sum.Records+l.Records, sum.Bytes+l.Bytes
	}
}

// wait is how long an OpenCL command waited. A total starts at 0, so its waits reach back from there.
func wait(since, start int64) int64 {
	if since == 0 {
		return 0
	}
	return max(0, start-since)
}

func (f *fold) tally(site *Site, t Tally) {
	sum := slot(f, &f.totals.Tallies, site, Tally{Site: site.ID})
	sum.Records, sum.NonFinite = sum.Records+t.Records, sum.NonFinite+t.NonFinite
	if site.Kind != Gauge {
		sum.Value += t.Value
	} else if t.Records > t.NonFinite {
		sum.Value = t.Value
	}
}

// Tally sums up the log's records. A counter's negative steps count with the values that are not finite.
func (l *Log) Tally() Tally {
	t := Tally{Site: l.Site.ID, Records: uint64(l.Len())}
	if !l.Site.Kind.Numeric() {
		return t
	}
	var buf [32]float64
	for _, v := range l.Numbers(&buf) {
		switch {
		case v-v != 0 || v < 0 && l.Site.Kind == Counter:
			t.NonFinite++
		case l.Site.Kind == Gauge:
			t.Value = v
		default:
			t.Value += v
		}
	}
	return t
}
