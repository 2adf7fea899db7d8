package gpulog

// Idle is time in which the host gave a device nothing to do, for one reason and at one stack.
type Idle struct {
	Time        int64 `gpulog:"time"` // the end of its [Elapsed]
	Nanoseconds int64
	Stack       uint32 `gpulog:"stack"`
	Calls       uint32 // that synchronised, also those that cost no time
	Device      uint8
	Reason      IdleReason
	_           [6]byte
}

// IdleReason says what the host did while a device was idle.
type IdleReason uint8

// The reasons.
const (
	// Elsewhere is a pause in launching, from 0.2 ms on. It is estimated from samples.
	Elsewhere IdleReason = iota
	// Synchronising is the time around a call that waited until the device had no work left.
	Synchronising
	// Launching is time in which the host launched and had no lead on the device, from samples. The device was idle for
	// only a part of it, so it says where the rest of the idle time went, and not how much that was.
	Launching
	idleReasons
)

func (r IdleReason) String() string { return codeName(r, "elsewhere", "synchronising", "launching") }

var idleRules = rules[Idle]{valid: (*Idle).valid, fold: foldIdle, pooled: true}

func (i *Idle) valid(*Process) bool {
	return i.Nanoseconds >= 0 && i.Nanoseconds < maxElapsed && i.Reason < idleReasons && i.Stack < MaxStacks
}

func foldIdle(t *totals, records []Idle, _ *Process) {
	sums := indexOf[Idle](t, &t.Idle)
	for _, i := range records {
		key := Idle{Stack: t.from.stack(i.Stack), Device: t.from.device(i.Device), Reason: i.Reason}
		if key.Stack != 0 && sums.find(key) == nil && t.room.left < forBuckets {
			t.room.shed++
			key.Stack = 0
		}
		sum := sums.at(key, key)
		sum.Nanoseconds += i.Nanoseconds
		sum.Calls += i.Calls
		sums.restartIfFull(key, sum.Calls)
	}
}
