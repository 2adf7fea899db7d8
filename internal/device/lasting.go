package device

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// How long an error that needs no reset counts against a GPU's health. The others count until it is mended.
const (
	restartJobFor = 10 * time.Minute
	inspectFor    = 24 * time.Hour
)

// maxLasting bounds the errors that are kept. Past it, the mildest is forgotten.
const maxLasting = 1024

// lastingErrors are the reported errors that count against health: the latest of each code on each device.
type lastingErrors []XIDReport

// note takes a report in, and says whether the GPUs may have a problem that they did not have.
func (l *lastingErrors) note(report XIDReport) (isNew bool) {
	if report.Mended {
		l.forget(report.isAboutSameGPU)
	}
	if report.Remedy == Healthy {
		return false
	}

	if i := slices.IndexFunc(*l, report.isSameError); i >= 0 {
		if report.Uncounted { // it is of the same fault, and may not know the process
			report.Process = cmp.Or(report.Process, (*l)[i].Process)
		}
		(*l)[i] = report
		return false
	}
	if len(*l) == maxLasting {
		slices.SortStableFunc(*l, func(a, b XIDReport) int { return int(a.Remedy - b.Remedy) })
		*l = slices.Delete(*l, 0, 1)
	}
	*l = append(*l, report)
	return true
}

// forget drops the errors of a GPU that has been reset. The switches are reset with the GPUs.
func (l *lastingErrors) forget(wasReset func(XIDReport) bool) {
	*l = slices.DeleteFunc(*l, func(r XIDReport) bool { return r.OfSwitch || wasReset(r) })
}

func (r XIDReport) isAboutSameGPU(other XIDReport) bool {
	return r.BusID == "" || r.BusID == other.BusID
}

func (r XIDReport) isSameError(other XIDReport) bool {
	return r.BusID == other.BusID && r.Code == other.Code && r.Remedy == other.Remedy && r.Instance == other.Instance
}

// problemsOf returns those that a GPU has now.
func (l lastingErrors) problemsOf(g *GPU) []problem {
	var problems []problem
	for _, report := range l {
		code := strconv.FormatUint(uint64(report.Code), 10)
		switch {
		case report.OfSwitch:
			problems = append(problems, problem{name: sxidPrefix + code, remedy: report.Remedy})
		case !report.concerns(g) || report.hasExpiredOn(g):
		case report.Remedy >= Reset: // only a whole GPU can be reset
			problems = append(problems, problem{name: xidPrefix + code, remedy: report.Remedy})
		default:
			instance := g.placeOf(report.Instance).UUID
			problems = append(problems, problem{name: xidPrefix + code, remedy: report.Remedy, instance: instance})
		}
	}
	return problems
}

func (r XIDReport) hasExpiredOn(g *GPU) bool {
	age := time.Since(r.Time)
	switch r.Remedy {
	case Inspect:
		return age > inspectFor
	case RestartJob:
		_, stillRuns := withPID(usersOf(g, nil).processes, r.Process.PID)
		return age > restartJobFor && !stillRuns
	default:
		return false
	}
}
