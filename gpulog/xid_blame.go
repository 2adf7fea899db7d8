package gpulog

import (
	"cmp"
	"strings"
)

// XIDSource says what an [XID] came from, as the exporter that saw it could tell.
type XIDSource uint8

// The sources. An exporter that watches one job gives the last three in place of [FromProgram].
const (
	FromUnstated       XIDSource = iota // an error of the GPU's own, or any in an older recording
	FromProgram                         // some program on the node
	FromThisJob                         // a process of the job
	FromAnotherProcess                  // not the job, whose faults would have been seen
	FromUnknownProcess                  // a program, which may or may not be the job
)

func (s XIDSource) String() string {
	return codeName(s, "", "program", "this_job", "another_process", "unknown_process")
}

// Level says how much an error from this source matters to the user of the exporter that saw it.
func (s XIDSource) Level() Level {
	switch s {
	case FromAnotherProcess:
		return Info
	case FromUnknownProcess:
		return Warn
	default:
		return Error
	}
}

// XIDEvidence says how the process of an [XID] was found.
type XIDEvidence uint8

// The kinds of evidence.
const (
	NoEvidence  XIDEvidence = iota
	ByFault                 // it had a [Fault] on that GPU at that time
	ByKernelLog             // the driver's message names it, by its pid on the host
	ByOnlyUser              // no other user of the GPU was seen
)

func (e XIDEvidence) String() string { return codeName(e, "", "fault", "kernel_log", "only_user") }

// Blame is what is known of where an [XID] came from. Its text is untrusted.
type Blame struct {
	Source XIDSource
	// Process has some of "pid", "name", "workload", "rank", "namespace", "pod" and "hpc_job". It is nil if none is named.
	Process  Facts
	Evidence XIDEvidence
	Users    string // those of the GPU, if no process is named. Any of them, or none, may have caused the error
}

// Blame returns what the record says of where the error came from.
func (x *XID) Blame(p *Process) Blame {
	blame := Blame{Source: x.Source, Process: p.Owner(x.Process), Evidence: x.Evidence}
	if x.Users != 0 {
		blame.Users = p.Name(x.Users)
	}
	return blame
}

// SetBlame fills in the record, and adds to the dictionary what that takes. The process's facts must hold no tab.
func (x *XID) SetBlame(p *Process, blame Blame) {
	x.Source = blame.Source
	x.Evidence = blame.Evidence
	if len(blame.Process) > 0 {
		x.Process = p.InternOwner(blame.Process)
	}
	if blame.Users != "" {
		x.Users = p.Intern(blame.Users)
	}
}

// Origin says in a few words where the error came from, or is "" for an error of the GPU's own.
func (b Blame) Origin() string {
	process := DescribeProcess(b.Process)
	if process != "" && b.Evidence == ByOnlyUser {
		process += ", the only user of the GPU that was seen"
	}

	switch {
	case b.Source == FromAnotherProcess && process != "":
		return "another process, " + process
	case b.Source == FromAnotherProcess:
		return "another process"
	case process != "" || b.Source == FromUnstated:
		return process
	case b.Source == FromThisJob:
		return "this job"
	default:
		return "a process that is not known"
	}
}

// DescribeProcess puts the facts of a [Blame]'s process in words, as in "train.py (rank 1, pid 7, pod ml/train-0)".
func DescribeProcess(process Facts) string {
	var details []string
	addIfSet := func(what, value string) {
		if value != "" {
			details = append(details, what+" "+value)
		}
	}
	addIfSet("rank", process["rank"])
	addIfSet("pid", process["pid"])
	addIfSet("pod", strings.Trim(process["namespace"]+"/"+process["pod"], "/"))
	addIfSet("job", process["hpc_job"])

	name := process.First("workload", "name")
	detail := strings.Join(details, ", ")
	if name == "" || detail == "" {
		return cmp.Or(name, detail)
	}
	return name + " (" + detail + ")"
}
