package device

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// pendingXID is an XID, and the evidence of where it came from. The driver's event itself names no process.
type pendingXID struct {
	report XIDReport
	gpu    GPU
	users  users
	reread bool // the users include those of a read after the error

	xid       XID
	concluded bool // xid has its blame, and the advice that goes with it
}

func newPendingXID(report XIDReport, gpu GPU, allocations []pods.Allocation) *pendingXID {
	kind := XIDKind{Code: report.Code, Place: gpu.placeOf(report.Instance)}
	return &pendingXID{
		report: report,
		gpu:    gpu,
		users:  usersOf(gpu.within(report.Instance), allocations),
		xid:    XID{XIDKind: kind, Meaning: report.Meaning, Time: report.Time},
	}
}

func (x *pendingXID) conclude(faults *FaultWatch) {
	x.concluded = true
	if !x.report.ByProgram { // the processes that it brought down are not its cause
		x.xid.Blame = x.byKernelLog()
		return
	}

	seen := faults.evidenceOf(&x.gpu, x.xid.Time)
	x.xid.Blame = x.blame(seen)
	if !faults.OneJob {
		x.xid.Blame.Source = gpulog.FromProgram
	}

	switch source := x.xid.Blame.Source; {
	case x.report.Advice == "" || source == gpulog.FromAnotherProcess:
	case source == gpulog.FromUnknownProcess:
		x.xid.Meaning += "; if this job has failed, " + x.report.Advice
	default:
		x.xid.Meaning += "; " + x.report.Advice
	}
}

// blame weighs the evidence, the best first.
func (x *pendingXID) blame(seen faultEvidence) gpulog.Blame {
	logged := x.report.Process
	// Only a pid that could be looked up here is sure to be numbered as the workloads' are.
	lookedUp := logged.isNamed()

	if faulted, found := withPID(seen.faulted, logged.PID); found {
		return x.naming(gpulog.FromThisJob, faulted, gpulog.ByFault)
	}
	if own, found := withPID(seen.processes, logged.PID); found && lookedUp {
		return x.naming(gpulog.FromThisJob, own, gpulog.ByKernelLog)
	}
	if len(seen.faulted) == 1 && !lookedUp {
		return x.naming(gpulog.FromThisJob, seen.faulted[0], gpulog.ByFault)
	}
	if len(seen.faulted) > 1 && !lookedUp {
		return gpulog.Blame{Source: gpulog.FromThisJob, Evidence: gpulog.ByFault, Users: describeUsers(seen.faulted)}
	}

	blame := x.byKernelLog()
	if only, found := x.users.only(); found && blame.Process == nil && !x.onlyUserIsCleared(seen) {
		blame = x.naming(blame.Source, only, gpulog.ByOnlyUser)
	}
	blame.Source = gpulog.FromUnknownProcess
	if seen.cleared {
		blame.Source = gpulog.FromAnotherProcess
	}
	return blame
}

// onlyUserIsCleared reports that the GPU's only user may be a workload which is known to have had no fault. The culprit
// was then gone before a read, or is hidden, as those outside a container may be.
func (x *pendingXID) onlyUserIsCleared(seen faultEvidence) bool {
	isWorkload := func(u User) bool {
		_, found := withPID(seen.processes, u.PID)
		return found || !u.isNamed()
	}
	return seen.cleared && len(seen.processes) > 0 && slices.ContainsFunc(x.users.processes, isWorkload)
}

// byKernelLog names the process that the driver's message does, or else lists the GPU's users.
func (x *pendingXID) byKernelLog() gpulog.Blame {
	if x.report.Process.PID == 0 {
		return gpulog.Blame{Users: describeUsers(x.users.all())}
	}
	return x.naming(gpulog.FromUnstated, x.report.Process, gpulog.ByKernelLog)
}

// naming blames a process, and adds what the GPU's reads found out about it while it ran.
func (x *pendingXID) naming(source gpulog.XIDSource, process User, evidence gpulog.XIDEvidence) gpulog.Blame {
	read, found := withPID(x.users.processes, process.PID)
	if found && (!process.isNamed() || process.Workload == read.Workload) {
		process.Owner = read.Owner
	}
	return gpulog.Blame{Source: source, Process: process.facts(), Evidence: evidence}
}
