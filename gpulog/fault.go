package gpulog

// Fault is an error of the driver's that can end a job: one that ends a context, or an allocation that failed.
// A reader makes it.
type Fault struct {
	Time     int64  `gpulog:"time"` // when the library learned of it
	Bytes    uint64 // that an allocation asked for
	Launches uint64 // that the process had made by then, as in a [Progress]
	Code     uint32 // the driver's CUresult
	Device   uint8
	_        [3]byte
}

// OutOfMemory is the code of an allocation that failed. The program may well carry on after it.
const OutOfMemory = 2

var faultRules = rules[Fault]{fold: foldFaults, onlyInRecordings: true}

// foldFaults keeps the last fault of each code.
func foldFaults(t *totals, faults []Fault, _ *Process) {
	latest := indexOf[uint32](t, &t.Faults)
	for _, f := range faults {
		if latest.find(f.Code) != nil || len(t.Faults) < maxFaultsKept {
			*latest.at(f.Code, f) = f
		}
	}
}

const maxFaultsKept = 32
