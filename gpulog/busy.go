package gpulog

// Busy is the time in which a device had work of one class, while a recording kept only sums. Work that overlaps
// counts once, which the sums cannot tell.
type Busy struct {
	Nanoseconds int64
	Device      uint8
	Class       uint8 // 0 for computing, 1 for communicating, 2 for copies, 3 for graphs with collectives, 4 for any
	_           [6]byte
}

var busyRules = rules[Busy]{valid: (*Busy).valid, fold: foldBusy, pooled: true, onlyInRecordings: true}

const busyClasses = 5

func (b *Busy) valid(*Process) bool { return b.Nanoseconds >= 0 && b.Class < busyClasses }

func foldBusy(t *totals, busy []Busy, _ *Process) {
	sums := indexOf[Busy](t, &t.Busy)
	for _, b := range busy {
		key := Busy{Device: t.from.device(b.Device), Class: b.Class}
		sums.at(key, key).Nanoseconds += b.Nanoseconds
	}
}
