package gpulog_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// counts is a gpulog.Sink that counts what metrics are made of, by labels and by the buckets of histograms.
// Records and their sums must give the same.
type counts map[string]uint64

func (c counts) Consume(b *gpulog.Batch) {
	p := b.Process
	add := func(n uint64, labels ...any) { c[fmt.Sprint(p.Workload(), " ", p.Rank(), labels)] += n }
	observe := func(n uint64, value float64, labels ...any) {
		add(n, labels, value < 0, 1+math.Ceil(8*math.Log2(math.Abs(value)))) // with 1 added, no bucket prints as -0
	}

	for _, w := range b.Work {
		add(uint64(w.Count), "launches", p.Name(w.Name), p.UUID(w.Device))
		add(uint64(w.Duration()), "time", p.Name(w.Name), p.UUID(w.Device))
		add(uint64(w.UntimedLaunches()), "untimed", p.Name(w.Name))
		if w.Flags&(gpulog.Folded|gpulog.Alike) != gpulog.Folded {
			observe(uint64(w.Count), w.MeanSeconds(), "kernel", p.Name(w.Name))
		}
	}
	for _, s := range b.Samples {
		add(s.Timed(), "samples", p.Name(s.Work.Name))
		add(uint64(s.Nanoseconds()), "weighted", p.Name(s.Work.Name))
		if s.InHistogram() {
			observe(s.Launches(), s.Seconds(), "kernel", p.Name(s.Work.Name))
		}
	}
	for _, r := range b.Regions {
		host, device := r.MeanSeconds()
		if r.Flags&(gpulog.RegionFolded|gpulog.RegionAlike) != gpulog.RegionFolded {
			observe(uint64(r.Count), host, "host", p.Name(r.Name))
			observe(uint64(r.Count), device, "device", p.Name(r.Name))
		}
	}
	for _, l := range b.Logs {
		add(l.Tally().NonFinite, "not finite", l.Site.Format)
		for _, value := range l.Numbers(&[32]float64{}) {
			if !math.IsNaN(value) {
				observe(1, inBaseUnits(l.Site, value), l.Site.Format)
			}
		}
	}
	for _, tally := range b.Tallies {
		site := p.Sites[tally.Site]
		add(tally.NonFinite, "not finite", site.Format)
		if tally.Alike != 0 {
			observe(tally.Records, inBaseUnits(site, tally.Mean()), site.Format)
		}
	}
	if b.Exit == gpulog.Unclean {
		add(1+uint64(b.Others), "unclean")
	}
}

func inBaseUnits(site *gpulog.Site, value float64) float64 {
	if site.Kind == gpulog.Timer {
		return value / 1e9
	}
	return value
}

func (c counts) total(label string) (sum uint64) {
	for key, n := range c {
		if strings.Contains(key, label) {
			sum += n
		}
	}
	return sum
}

func countsIn(t *testing.T, content []byte) counts {
	got := counts{}
	testkit.Check(t, gpulog.Read(bytes.NewReader(content), got))
	return got
}

// randomProcess has its own ids for the names, devices and sites that it shares with others.
func randomProcess(random *rand.Rand) *gpulog.Process {
	p := gpulog.NewProcess(gpulog.Facts{"program": "p", "RANK": strconv.Itoa(random.IntN(2))})
	for _, i := range random.Perm(5) {
		p.Intern("name " + strconv.Itoa(i))
	}
	for index, i := range random.Perm(3) {
		p.Devices[uint8(index)] = gpulog.Facts{"uuid": "GPU-" + strconv.Itoa(i)}
	}
	for id, i := range random.Perm(2) {
		kind := []gpulog.SiteKind{gpulog.Value, gpulog.Timer}[i]
		number := []gpulog.Field{{Type: gpulog.Float64, Count: 1}}
		p.Sites[uint64(id)] = &gpulog.Site{ID: uint64(id), Format: kind.String(), Kind: kind, Fields: number}
	}
	return p
}

func randomBatch(random *rand.Rand, p *gpulog.Process) *gpulog.Batch {
	length := func() int64 { return int64(math.Exp(12 * random.Float64())) }
	b := &gpulog.Batch{Process: p}
	for range 20 {
		name := 1 + random.Uint32N(5)
		b.Work = append(b.Work, gpulog.Work{End: length(), Name: name, Device: uint8(random.IntN(3)), Count: 1})
		b.Regions = append(b.Regions, gpulog.Region{End: length(), DeviceTime: length(), Name: name, Count: 1})

		value := []float64{random.NormFloat64(), 0, 1, math.NaN(), math.MaxFloat64}[random.IntN(5)]
		b.Logs = append(b.Logs, gpulog.Log{
			Site:   p.Sites[random.Uint64N(2)],
			Origin: gpulog.Origin{Mask: 1, Words: 1},
			Data:   []uint64{math.Float64bits(value)},
		})
	}
	return b
}

// Processes come and go while the recorder changes between records and sums, and until it reaches its cap.
func TestSumsGiveTheCountersAndHistogramsOfTheirRecords(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var file bytes.Buffer
		recorder := gpulog.NewRecorder(&file, random.Int64N(400_000))
		want := counts{}

		processes := []*gpulog.Process{randomProcess(random), randomProcess(random), randomProcess(random)}
		for step := range 100 {
			which := random.IntN(len(processes))
			b := randomBatch(random, processes[which])
			if random.IntN(4) == 0 {
				b.Exit = []gpulog.Exit{gpulog.Clean, gpulog.Unclean}[random.IntN(2)]
				processes[which] = randomProcess(random)
			}

			want.Consume(b)
			if step/10%2 == 0 {
				recorder.Consume(b)
			} else {
				recorder.Sum(b, nil)
			}
			if random.IntN(30) == 0 {
				recorder.WriteSums()
			}
		}
		testkit.Check(t, recorder.Close())

		testkit.Equal(t, fmt.Sprint("seed ", seed), countsIn(t, file.Bytes()), want)
		testkit.Equal(t, fmt.Sprint("sums of sums, seed ", seed), countsIn(t, recordAgain(t, file.Bytes(), 1)), want)
	}
}

func TestADraftOfTheSumsTakesThePlaceOfTheLast(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 100)
	want := counts{}
	early := randomProcess(random)
	gpulog.Sinks{recorder, want}.Consume(randomBatch(random, early))
	size := file.Len()

	late := randomProcess(random)
	for range 3 {
		gpulog.Sinks{recorder, want}.Consume(randomBatch(random, early))
		gpulog.Sinks{recorder, want}.Consume(randomBatch(random, late))
		recorder.DraftSums()

		got := counts{}
		testkit.Contains(t, fmt.Sprint(gpulog.Read(bytes.NewReader(file.Bytes()), got)), "without its end")
		testkit.Equal(t, "a draft", got, want)
		file.Truncate(size)
	}
	testkit.Check(t, recorder.Close())
	testkit.Equal(t, "the end", countsIn(t, file.Bytes()), want)
}

// launchEach returns the last batch of a process that has launched each of some kernels, with long names, for the given
// times.
func launchEach(facts gpulog.Facts, kernels int, nanoseconds ...int64) *gpulog.Batch {
	b := &gpulog.Batch{Process: gpulog.NewProcess(facts), Status: gpulog.Status{Exit: gpulog.Unclean}}
	for i := range kernels {
		name := b.Process.Intern(fmt.Sprintf("%0200d", i))
		for _, length := range nanoseconds {
			b.Work = append(b.Work, gpulog.Work{Name: name, End: length, Count: 1})
		}
	}
	return b
}

func TestSumsDoNotGrowWithTheNumberOfProcesses(t *testing.T) {
	sizeOf := func(processes int) int {
		var file bytes.Buffer
		recorder := gpulog.NewRecorder(&file, 1)
		for range processes {
			recorder.Consume(launchEach(gpulog.Facts{"program": "p"}, 20, 1000))
		}
		testkit.Check(t, recorder.Close())
		testkit.Equal(t, "unclean exits", countsIn(t, file.Bytes()).total("unclean"), uint64(processes))
		return file.Len()
	}
	testkit.Equal(t, "bytes", sizeOf(2000), sizeOf(1))
}

func TestSumsThatOutgrowTheirRoomLoseDetailAndKeepTotals(t *testing.T) {
	const processes, kernels = 3000, 10
	for name, c := range map[string]struct{ pool, most int64 }{
		"the recording's own limit": {most: 4 << 20},
		"the memory budget":         {pool: 5 << 20, most: 1 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.LimitMemory(t, c.pool)
			held := quota.Held(quota.Recording)
			shed := quota.ShedSoFar(quota.Recording)

			var file bytes.Buffer
			recorder := gpulog.NewRecorder(&file, 1)
			for i := range processes {
				recorder.Consume(launchEach(gpulog.Facts{"program": strconv.Itoa(i)}, kernels, 10, 100, 1000))
			}
			if taken := quota.Held(quota.Recording) - held; taken > c.most || taken < c.most/2 {
				t.Errorf("the sums hold %d bytes", taken)
			}
			testkit.Check(t, recorder.Close())

			got := countsIn(t, file.Bytes())
			testkit.Equal(t, "launches", got.total("launches"), processes*kernels*3)
			testkit.Equal(t, "time", got.total("time"), processes*kernels*1110)
			testkit.Equal(t, "unclean exits", got.total("unclean"), processes)
			testkit.Equal(t, "the file takes at most half", int64(file.Len()) <= c.most/2, true)
			testkit.Equal(t, "it is counted", quota.ShedSoFar(quota.Recording) > shed, true)
			testkit.Equal(t, "held at the end", quota.Held(quota.Recording), held)
		})
	}
}

func TestBusyTimeIsKeptBesideTheSums(t *testing.T) {
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	for range 2 {
		recorder.Sum(launchEach(gpulog.Facts{}, 1, 10, 10), []gpulog.Busy{{Nanoseconds: 10, Class: 1}})
	}
	testkit.Check(t, recorder.Close())

	got := testkit.Must(read(file.Bytes()))(t)
	testkit.Equal(t, "busy", got.Busy, []gpulog.Busy{{Nanoseconds: 20, Class: 1}})
	testkit.Equal(t, "flags", got.Work[0].Flags, gpulog.Folded|gpulog.Alike|gpulog.BusyApart)
}

func TestATallyWithNoMeanIsLost(t *testing.T) {
	p := randomProcess(rand.New(rand.NewPCG(1, 0)))
	got := testkit.Must(read(record(t, &gpulog.Batch{
		Process: p,
		Tallies: []gpulog.Tally{{Alike: 1}, {Alike: 1, Records: 1, Value: math.Inf(1)}},
	})))(t)
	testkit.Equal(t, "damaged", got.Lost(gpulog.Damaged), 2)
}

func BenchmarkSums(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	p := randomProcess(random)
	launches := &gpulog.Batch{Process: p}
	values := &gpulog.Batch{Process: p}
	for i := range 1024 {
		length := 10_000 + random.Int64N(3000)
		launches.Work = append(launches.Work, gpulog.Work{Name: p.Intern(strconv.Itoa(i % 256)), End: length, Count: 1})
		if i%32 == 0 {
			values.Logs = append(values.Logs, gpulog.Log{Site: p.Sites[0], Origin: gpulog.Origin{Mask: 1<<32 - 1, Words: 1}})
		}
		values.Logs[i/32].Data = append(values.Logs[i/32].Data, math.Float64bits(random.NormFloat64()))
	}

	for name, batch := range map[string]*gpulog.Batch{"1024 kernels": launches, "1024 values": values} {
		b.Run(name, func(b *testing.B) {
			recorder := gpulog.NewRecorder(io.Discard, 1)
			for b.Loop() {
				recorder.Consume(batch)
			}
		})
	}
}
