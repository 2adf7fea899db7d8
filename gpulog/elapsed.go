package gpulog

// Elapsed is a stretch in which the library watched what kept a device idle. The first begins with the process's first
// launch there, and there are none while timers do not run. The [Idle] records of a stretch come just before it.
type Elapsed struct {
	End         int64 `gpulog:"time"`
	LastLaunch  int64 `gpulog:"time"` // the process's last on the device by then
	Nanoseconds int64
	Device      uint8
	_           [7]byte
}

// maxElapsed keeps sums of such records from overflowing. It is two years.
const maxElapsed = 1 << 56

var elapsedRules = rules[Elapsed]{valid: (*Elapsed).valid, fold: foldElapsed, pooled: true}

func (e *Elapsed) valid(*Process) bool { return e.Nanoseconds >= 0 && e.Nanoseconds < maxElapsed }

func foldElapsed(t *totals, records []Elapsed, _ *Process) {
	sums := indexOf[uint8](t, &t.Elapsed)
	for _, e := range records {
		device := t.from.device(e.Device)
		sums.at(device, Elapsed{Device: device}).Nanoseconds += e.Nanoseconds
	}
}
