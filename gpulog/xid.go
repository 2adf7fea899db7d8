package gpulog

import "fmt"

// XID is an error that a GPU's driver reported. Only a monitor makes them: see [Process.IsMonitor]. Its device is
// a whole GPU. If the error was a MIG instance's, that device's facts have its id as "instance", and "instance_uuid".
type XID struct {
	Time    int64  `gpulog:"time"`
	Code    uint32 // the driver's number for it
	Meaning uint32 `gpulog:"name"` // what happened, and what to do
	Count   uint32 // 1, or more past a recording's cap; the time is then that of the last
	Device  uint8
	_       [3]byte

	Process  uint32 // 0, or the id of a name that says which process it came from, in the form of a [Reading]'s owner
	Users    uint32 // 0, or the id of a name that lists the GPU's users
	Source   XIDSource
	Evidence XIDEvidence // for the process
	_        [6]byte
}

// Message describes the error in a line. Like all of a process's text, it is untrusted.
func (x *XID) Message(p *Process) string {
	blame := x.Blame(p)
	message := fmt.Sprintf("XID %d on GPU %d", x.Code, p.Devices[x.Device].Int("index"))
	if instance := p.Devices[x.Device]["instance"]; instance != "" {
		message += ", instance " + instance
	}
	if origin := blame.Origin(); origin != "" {
		message += ", from " + origin
	}
	message += ": " + p.Name(x.Meaning)
	if blame.Users != "" {
		message += "; the GPU's users: " + blame.Users
	}
	return message
}

var xidRules = rules[XID]{valid: (*XID).valid, fold: foldXIDs, onlyInRecordings: true}

func (x *XID) valid(p *Process) bool { return x.Time >= 0 && x.Count > 0 && p.UUID(x.Device) != "" }

// xidsKeptApart is how many errors keep their own times past a recording's cap. A broken GPU can report without end.
const xidsKeptApart = 1024

// foldXIDs keeps the first errors as they are, and sums the rest by device, code and source. A sum names no process.
func foldXIDs(t *totals, xids []XID, _ *Process) {
	sums := indexOf[XID](t, &t.XIDs)
	for _, x := range xids {
		if len(t.XIDs) < xidsKeptApart {
			t.XIDs = append(t.XIDs, x)
			continue
		}
		key := XID{Code: x.Code, Meaning: x.Meaning, Device: x.Device, Source: x.Source}
		sum := sums.at(key, key)
		sum.Time = x.Time
		sum.Count += x.Count
		sums.restartIfFull(key, sum.Count)
	}
}
