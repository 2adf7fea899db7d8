package busy

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const us = time.Microsecond

// lane is a series of kernels of one length, each after the one before.
type lane struct {
	length time.Duration
	load   float64       // the share of the time in which it runs
	start  time.Duration // of its next kernel
	end    time.Duration // after which it starts no more; 0 for never
	random bool          // the idle times are exponential, and not all the same
	pool   int           // the streams that take turns at it; 0 for one

	launches int
	groups   []group // for each of its streams
}

// group is the state by which gpulog/agent/launch/schedule.c samples one kernel in one stream.
type group struct{ launches, uncovered, gap int }

// simulation runs lanes under light timers.
type simulation struct {
	random *rand.Rand
	lanes  []lane
	young  bool // a group's first launches are timed more often

	run      *lightRun
	running  []gpulog.Sample // that have not been read
	sampled  time.Duration   // that those which have been read stand for
	credited time.Duration

	union     time.Duration
	busyUntil time.Duration
}

func newSimulation(lanes []lane, young bool, seed uint64) *simulation {
	s := &simulation{random: rand.New(rand.NewPCG(seed, 0)), lanes: slices.Clone(lanes), young: young, run: newLightRun()}
	for i := range s.lanes {
		s.lanes[i].groups = make([]group, max(1, s.lanes[i].pool))
	}
	return s
}

// runFor returns the busy time that a meter gives, as a multiple of the true one.
func (s *simulation) runFor(length time.Duration) float64 {
	defer s.run.meter.Close()
	for now := time.Duration(0); now < length; {
		now = min(length, now+100*ms+time.Duration(s.random.Int64N(int64(100*ms))))
		for i := s.nextLane(); s.lanes[i].start < now; i = s.nextLane() {
			s.launch(i)
		}
		s.read(now)
	}

	s.run.batch.Exit = gpulog.Clean
	s.read(max(length, s.busyUntil))
	return float64(s.run.busy) / float64(s.union)
}

// nextLane returns the index of the one that starts a kernel first.
func (s *simulation) nextLane() int {
	first := 0
	for i := range s.lanes {
		if s.lanes[i].start < s.lanes[first].start {
			first = i
		}
	}
	return first
}

func (s *simulation) launch(index int) {
	l := &s.lanes[index]
	end := l.start + l.length
	s.union += max(0, end-max(l.start, s.busyUntil))
	s.busyUntil = max(s.busyUntil, end)
	s.count(l, uint32(index))

	idle := float64(l.length) * (1/l.load - 1)
	if l.random {
		idle *= s.random.ExpFloat64()
	}
	l.start = end + time.Duration(math.Round(idle))
	if l.end != 0 && l.start >= l.end {
		l.start = math.MaxInt64
	}
}

// count counts a lane's next kernel, and samples it if its turn has come.
func (s *simulation) count(l *lane, context uint32) {
	stream := l.launches % len(l.groups)
	l.launches++
	g := &l.groups[stream]
	if g.gap == 0 {
		g.gap = s.drawGap(l, g)
	}
	g.launches++
	g.uncovered++
	if g.uncovered < g.gap {
		return
	}

	start := int64(time.Hour + l.start)
	w := gpulog.Work{Start: start, End: start + int64(l.length), Count: 1, Context: context, Stream: uint32(stream)}
	s.running = append(s.running, gpulog.Sample{Work: w, Weight: uint32(g.uncovered)})
	g.uncovered = 0
	g.gap = s.drawGap(l, g)
}

func (s *simulation) drawGap(l *lane, g *group) int {
	period := int(math.Ceil(float64(2*ms) / float64(l.length+4*us)))
	if s.young {
		period = min(period, 1+g.launches/4)
	}
	return 1 + s.random.IntN(2*period-1)
}

// read hands over the samples that have ended, only roughly in order, with the time that they stand for.
func (s *simulation) read(now time.Duration) {
	roughEnd := func(sample gpulog.Sample) int64 { return sample.Work.End / int64(10*ms) }
	slices.SortFunc(s.running, func(a, b gpulog.Sample) int {
		return cmp.Or(cmp.Compare(roughEnd(a), roughEnd(b)), cmp.Compare(a.Work.Context, b.Work.Context))
	})

	var later []gpulog.Sample
	for _, sample := range s.running {
		if sample.Work.End > int64(time.Hour+now) {
			later = append(later, sample)
			continue
		}
		s.run.batch.Samples = append(s.run.batch.Samples, sample)
		s.sampled += time.Duration(sample.Nanoseconds())
	}
	s.running = later

	due := max(s.credited, s.sampled+s.uncovered())
	s.run.credit(due - s.credited)
	s.credited = due
	s.run.read(now)
}

// uncovered returns the time of the launches that no sample stands for yet, which a reader credits ahead.
func (s *simulation) uncovered() time.Duration {
	var sum time.Duration
	for _, l := range s.lanes {
		for _, g := range l.groups {
			sum += time.Duration(g.uncovered) * l.length
		}
	}
	return sum
}
