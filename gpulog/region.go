package gpulog

// Region is a named stretch of a program: a meter, an NVTX range or an OpenCL profile.
type Region struct {
	ID, Parent        uint64
	Start, End        int64 `gpulog:"time"`
	Queued, Submitted int64 `gpulog:"time"` // of an OpenCL profile's first command
	DeviceTime        int64 // nanoseconds
	Step              int64
	Energy            [3]float64 // joules of the GPU, the CPU and DRAM
	Trace             [16]byte   // of the caller's traceparent, or zero
	Span              [8]byte    // likewise
	Name              uint32     `gpulog:"name"`
	Thread            uint32
	Count             uint32 // 1, or more when it is folded
	Flags             RegionFlags
}

// MeanSeconds returns the mean host time and device time of the readings that the region stands for.
func (r *Region) MeanSeconds() (host, device float64) {
	return meanSeconds(r.End-r.Start, r.Count), meanSeconds(r.DeviceTime, r.Count)
}

// EnergyDomains names the entries of [Region.Energy].
var EnergyDomains = [3]string{"gpu", "cpu", "dram"}

// RegionFlags say which fields of a [Region] hold a reading.
type RegionFlags uint32

// The flags of a region.
const (
	HasHostTime RegionFlags = 1 << iota
	HasDeviceTime
	HasStep
	RegionOpen   // announces a region inside a caller's trace; its reading follows when it ends
	RegionFolded // the sum of several readings
	HasEnergy    // of the first domain; shifted left by i, of domain i

	// RegionAlike marks a folded region whose host times all lie in one bucket of a histogram, and its device times too.
	RegionAlike RegionFlags = 1 << 8
)

// The top bits of a region's ID pass to the regions inside it, so a kernel's record shows them.
const (
	InTrace        uint64 = 1 << 63 // it lies inside a region that has a traceparent
	InSampledTrace uint64 = 1 << 62 // and the caller sampled that trace
)

// A region's id, apart from those bits, is below 2^30, and comes round again. In a log file, the bits in between in a
// launch's region name all the regions around it. A reader turns them into [RegionTime] records, and clears them.
const (
	RegionNameShift uint64 = 46 // of 16 bits: the id of one of the names, or 0 if the launch has none of these bits
	RegionListShift uint64 = 30 // of 16 bits: 0, or the id of a name that lists the ids of the others, as in "4/9/12/"
)

var regionRules = rules[Region]{valid: (*Region).valid, allValid: allValidRegions, fold: foldRegions, pooled: true}

func (r *Region) valid(*Process) bool {
	validTimes := r.Start >= 0 && r.End >= r.Start && r.DeviceTime >= 0
	validEnergy := r.Energy[0] >= 0 && r.Energy[1] >= 0 && r.Energy[2] >= 0 // false for NaN too
	return validTimes && validEnergy && r.Name < MaxNames
}

func allValidRegions(regions []Region, p *Process) bool {
	for i := range regions {
		if !regions[i].valid(p) {
			return false
		}
	}
	return true
}

// regionKey is what the readings of one sum have in common.
type regionKey struct {
	name                     uint32
	flags                    RegionFlags
	hostBucket, deviceBucket int32
}

func (t *totals) regionKey(r *Region) regionKey {
	key := regionKey{name: t.from.name(r.Name), flags: (r.Flags &^ (HasStep | RegionAlike)) | RegionFolded}
	oneLength := r.Flags&RegionAlike != 0 || r.Flags&RegionFolded == 0 && r.Count == 1
	if oneLength {
		host, device := r.MeanSeconds()
		key.flags |= RegionAlike
		key.hostBucket = bucketOf(host)
		key.deviceBucket = bucketOf(device)
	}
	return key
}

func foldRegions(t *totals, regions []Region, _ *Process) {
	sums := indexOf[regionKey](t, &t.Regions)
	for i := range regions {
		r := &regions[i]
		if r.Flags&RegionOpen != 0 {
			continue
		}
		key := t.regionKey(r)
		sum := sums.find(key)
		if sum == nil {
			if t.room.left < forBuckets {
				key = regionKey{name: key.name, flags: key.flags &^ RegionAlike}
				t.room.shed++
			}
			sum = sums.at(key, Region{Name: key.name, Flags: key.flags})
		}

		sum.End += r.End - r.Start
		sum.Queued -= waited(r.Queued, r.Start)
		sum.Submitted -= waited(r.Submitted, r.Start)
		sum.DeviceTime += r.DeviceTime
		for domain, joules := range r.Energy {
			sum.Energy[domain] += joules
		}
		sum.Count += r.Count
		sums.restartIfFull(key, sum.Count)
	}
}
