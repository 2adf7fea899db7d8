package gpulog

// Rhythm is how regularly a stratum was launched, since its last such record. An interval runs from one of its launches
// to the next, and its length is the number of the process's launches on the device that it holds. It is alike if that
// is within an eighth of the usual length or of the one before, and otherwise broken. The library writes one twice a
// second, for each stratum with a fair share of alike intervals.
type Rhythm struct {
	End     int64 `gpulog:"time"` // of the last interval
	Began   int64 `gpulog:"time"` // the start of the first interval that was alike at the usual length
	LastNew int64 `gpulog:"time"` // when the device last had the first launch of any stratum

	AlikeNanoseconds, BrokenNanoseconds int64
	Longest                             int64 // the nanoseconds of the slowest that was alike

	Alike, Broken                 uint32 // intervals
	AlikeLaunches, BrokenLaunches uint32 // their lengths
	Waited                        uint32 // alike intervals with a synchronisation, or a copy to the host
	Fed                           uint32 // alike intervals with a copy from the host

	Usual     uint32 // the length of the last that was alike
	Position  uint32 // the low bits of the number of the device's launches up to the end
	Counter   uint32 // the id of the stratum's
	Name      uint32 `gpulog:"name"`
	Kind      WorkKind
	Device    uint8
	Direction Direction // of a copy
	_         byte
	Stack     uint32 `gpulog:"stack"` // of the last synchronisation, or copy to or from the host, before the end
}

// Past a recording's cap, [Steps] stand for these.
var rhythmRules = rules[Rhythm]{valid: (*Rhythm).valid, fold: discard[Rhythm]}

func (r *Rhythm) valid(*Process) bool {
	shortest := min(r.AlikeNanoseconds, r.BrokenNanoseconds, r.Longest)
	longest := max(r.AlikeNanoseconds, r.BrokenNanoseconds, r.Longest)
	hasTimes := r.Began > 0 && r.End > 0 && shortest >= 0 && longest < maxElapsed
	return hasTimes && r.Usual > 0 && r.Kind <= Graph && r.Direction < directions
}
