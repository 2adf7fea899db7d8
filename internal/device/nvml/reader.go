//go:build cgo && linux

package nvml

import (
	"strconv"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// reader is the device.Reader of one GPU.
type reader struct {
	*session
	index int

	handle nvml.Device // nil until it has been opened
	uuid   string
	facts  gpulog.Facts
	hasGPM bool

	mig           bool
	whole         *unit
	instances     map[string]*instance // by UUID
	untilSlowRows int                  // how many more passes leave out the slow rows
	seenUsage     uint64               // the time of the last sample of a process's utilization, in microseconds
}

func (r *reader) open() error {
	handle, ret := r.lib.DeviceGetHandleByIndex(r.index)
	if ret == nvml.SUCCESS {
		r.uuid, ret = handle.GetUUID()
	}
	if ret != nvml.SUCCESS {
		return failureOf(ret)
	}

	r.handle = handle
	r.uuid = text.Label(r.uuid)
	r.facts = gpulog.Facts{}
	for _, fact := range facts {
		r.readFact(fact)
	}
	if r.has("nvmlGpmQueryDeviceSupport") {
		support, ret := handle.GpmQueryDeviceSupport()
		r.hasGPM = ret == nvml.SUCCESS && support.IsSupportedDevice != 0
	}
	r.facts[FactGPM] = strconv.Itoa(oneIf(r.hasGPM))
	r.subscribe(handle, r.facts[device.FactBusID])
	return nil
}

// failureOf gives the results that mean more than a failure as package device knows them.
func failureOf(ret nvml.Return) error {
	switch ret {
	case nvml.ERROR_NO_PERMISSION: // NVML counts such GPUs too
		return device.ErrDenied
	case nvml.ERROR_GPU_IS_LOST:
		return device.ErrLost
	default:
		return ret
	}
}

func (r *reader) Read(afterXID bool, dropped *device.Dropped) (device.GPU, error) {
	if r.handle == nil {
		if err := r.open(); err != nil {
			return device.GPU{}, err
		}
	}
	r.followMIGMode()
	slowRowsToo := r.slowRowsAreDue(afterXID)
	if slowRowsToo {
		r.refreshAskedFacts()
	}
	g := device.GPU{Part: device.Part{UUID: r.uuid}, Facts: r.facts}

	if afterXID { // a fault can leave GPM's counters stuck at zero
		r.dropSamples()
	}
	values, err := r.whole.read(slowRowsToo, dropped)
	if err != nil {
		r.untilSlowRows = 0 // a GPU that comes back is read in full
		return g, err
	}

	g.Values = values
	if r.mig {
		g.Instances = r.readInstances(slowRowsToo, dropped)
	} else {
		g.Usage = r.usage(r.handle, true)
	}
	return g, nil
}

// The slow rows are read in every sixth pass, or more often if their values would otherwise grow older than this.
const (
	slowRowsEvery  = 6
	slowRowsMaxAge = 30 * time.Second
)

// slowRowsAreDue is asked once in each pass. They are also due in the first, and after an XID.
func (r *reader) slowRowsAreDue(afterXID bool) bool {
	if r.untilSlowRows > 0 && !afterXID {
		r.untilSlowRows--
		return false
	}
	passes := min(slowRowsEvery, int(slowRowsMaxAge/max(r.Interval, time.Millisecond)))
	r.untilSlowRows = passes - 1
	return true
}

// followMIGMode starts afresh on the first read, and whenever MIG has been turned on or off.
func (r *reader) followMIGMode() {
	mode, _, ret := r.handle.GetMigMode()
	mig := ret == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE
	if r.whole != nil && mig == r.mig {
		return
	}

	r.dropSamples()
	r.mig = mig
	r.untilSlowRows = 0
	r.instances = map[string]*instance{}
	r.whole = r.newUnit(r.handle, r.handle.GpmSampleGet, func(row *reading) bool { return !mig || !row.perInstance })
	if mig {
		r.whole.kept = r.wholeLayout()
	}
}

// newUnit returns a unit that reads the rows that apply to it, that this driver has, and that are needed.
func (r *reader) newUnit(handle nvml.Device, sample sampler, applies func(*reading) bool) *unit {
	u := &unit{
		gpu:      r,
		handle:   handle,
		kept:     device.Values{},
		failed:   map[*reading]bool{},
		counters: map[*source]counterSample{},
	}
	if r.hasGPM {
		u.gpm = &gpmSamples{lib: r.lib, take: sample}
	}
	table := readings()
	for i := range table {
		row := &table[i]
		if applies(row) && r.needs(row) && r.driverHas(row) {
			u.rows = append(u.rows, row)
		}
	}
	return u
}

func (r *reader) driverHas(row *reading) bool {
	if row.from.function != "" && !r.has(row.from.function) {
		return false
	}
	return parseRelease(r.facts[device.FactDriver]).atLeast(row.since)
}

func (r *reader) needs(row *reading) bool {
	family, _ := device.MetricOf(row.name)
	return family != nil || r.isAskedFor(row.name)
}

func (r *reader) isAskedFor(readingOrFact string) bool { return r.Also != nil && r.Also(readingOrFact) }

func (r *reader) dropSamples() {
	for _, u := range r.instances {
		u.gpm.drop()
	}
	if r.whole != nil {
		r.whole.gpm.drop()
	}
}
