package busy

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Timelines has the busy time of all processes. Its zero value is ready.
type Timelines struct {
	shared map[timelineKey]*timeline
	unused []*timeline // the oldest first
}

// keptUnused is how many timelines outlive their processes, since the work of one beside them may yet be read.
const keptUnused = 16

// timeline is the busy time on one device, of the processes whose times end up in one series.
type timeline struct {
	key     timelineKey
	users   int
	byClass [classCount]union
	light   [classCount]pacer
	memory  quota.Account
}

type timelineKey struct{ workload, rank, uuid string }

// NewMeter returns a meter for a new process.
func (t *Timelines) NewMeter() *Meter {
	return &Meter{timelines: t, memory: quota.Account{Use: quota.Intervals}}
}

func (t *Timelines) acquire(p *gpulog.Process, device uint8) *timeline {
	key := timelineKey{workload: p.Workload(), rank: p.Rank(), uuid: p.UUID(device)}
	line := t.shared[key]
	if line == nil {
		line = &timeline{key: key, memory: quota.Account{Use: quota.Intervals}}
	}
	line.users++

	if key.uuid != "" { // otherwise nothing says that two processes mean the same device
		if t.shared == nil {
			t.shared = map[timelineKey]*timeline{}
		}
		t.shared[key] = line
		t.unused = slices.DeleteFunc(t.unused, func(unused *timeline) bool { return unused == line })
	}
	return line
}

func (t *Timelines) release(line *timeline) {
	line.users--
	if line.users > 0 {
		return
	}

	line.memory.Close()
	if line.key.uuid == "" {
		return
	}
	for class := range line.byClass {
		line.byClass[class].putAside()
	}

	t.unused = append(t.unused, line)
	if len(t.unused) > keptUnused {
		delete(t.shared, t.unused[0].key)
		t.unused = slices.Delete(t.unused, 0, 1)
	}
}
