package gpulog

// Memory is how much of one kind of memory a process held from its time on.
type Memory struct {
	Time        int64 `gpulog:"time"`
	Bytes, Peak uint64
	Kind        MemoryKind
	Device      uint8 // for device memory
	PeakOnly    uint8 // 1 if only the peak is known
	_           [5]byte
}

// MemoryKind says what a [Memory] record counts.
type MemoryKind uint8

// The kinds of memory.
const (
	DeviceMemory MemoryKind = iota
	PinnedMemory
	MappedMemory
	HostMemory
	memoryKinds
)

func (k MemoryKind) String() string { return codeName(k, "device", "pinned", "mapped", "host") }

var memoryRules = rules[Memory]{valid: (*Memory).valid, fold: foldMemory}

func (m *Memory) valid(*Process) bool { return m.Kind < memoryKinds }

// foldMemory keeps the last record of each kind of memory on each device.
func foldMemory(t *totals, records []Memory, _ *Process) {
	latest := indexOf[Memory](t, &t.Memory)
	for _, m := range records {
		key := Memory{Kind: m.Kind, Device: m.Device}
		kept := latest.at(key, m)
		m.Peak = max(m.Peak, kept.Peak) // they may be of processes that ran one after another
		*kept = m
	}
}
