package device

import (
	"context"
	"slices"
	"time"
)

// HoldXID is how long the line and the record of a program's XID wait for evidence. Its count does not wait.
const HoldXID = 2 * time.Second

// maxHeld bounds the XIDs that wait. In a flood the oldest go on early, with the evidence that there is.
const maxHeld = 256

// reportXID counts an error, and waits until Run has taken it. It logs at once one that is the GPU's own.
func (m *Monitor) reportXID(ctx context.Context, report XIDReport) {
	gpu, known := m.noteXID(report)
	switch {
	case report.Uncounted:
		m.addDetail(ctx, report)
	case report.OfSwitch:
		m.switches.add(report, m.options.Log)
	case known:
		m.countXID(ctx, report, gpu)
	case !m.options.Faults.OneJob: // the kernel's log has those of other jobs' GPUs too
		m.options.Log.Error("A GPU that is not known reported an error",
			"pci_bus_id", report.BusID, "xid", report.Code, "meaning", report.Meaning)
	}
}

// addDetail passes on the process that a later message names.
func (m *Monitor) addDetail(ctx context.Context, report XIDReport) {
	if !report.ByProgram || report.Process.PID == 0 {
		return
	}
	select {
	case m.details <- report:
	case <-ctx.Done():
	}
}

func (m *Monitor) countXID(ctx context.Context, report XIDReport, gpu GPU) {
	allocations, _ := m.options.Allocations.Latest()
	x := newPendingXID(report, gpu, allocations)
	m.options.State.countXID(&gpu, x.xid)
	if !report.ByProgram {
		m.conclude(x)
	}

	select {
	case m.xids <- x:
		m.options.Faults.noteXID(x.xid.Time) // only now may a job that waits for it end
	case <-ctx.Done():
		m.conclude(x)
	}
}

func (m *Monitor) noteXID(report XIDReport) (gpu GPU, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	mayBeWorse := m.lasting.note(report)
	m.judge()

	i := slices.IndexFunc(m.slots, func(s *slot) bool { return report.concerns(&s.gpu) })
	if i < 0 {
		return GPU{}, false
	}
	m.slots[i].afterXID = true
	if mayBeWorse { // the driver may now ask for more, or have lost the GPU
		wake(m.reread)
	}
	return m.slots[i].gpu, true
}

// conclude settles where an error came from and logs it, unless that has been done.
func (m *Monitor) conclude(x *pendingXID) {
	if !x.concluded {
		x.conclude(m.options.Faults)
		logXID(m.options.Log, x.gpu.Index, x.gpu.UUID, x.xid)
	}
}

// heldXIDs are the errors that wait for evidence, oldest first. Only Run's goroutine uses them.
type heldXIDs struct {
	monitor *Monitor
	records *encoder
	waiting []*pendingXID
}

func (h *heldXIDs) add(x *pendingXID) {
	if x.concluded {
		h.records.xid(&x.gpu, x.xid)
		return
	}

	// The last read may be older than the process. One more serves a whole burst of errors.
	if !slices.ContainsFunc(h.waiting, func(other *pendingXID) bool { return other.gpu.UUID == x.gpu.UUID }) {
		wake(h.monitor.reread)
	}
	h.waiting = append(h.waiting, x)
	if len(h.waiting) > maxHeld {
		h.releaseFirst()
	}
}

// addProcess gives the process that a message names to the latest such error, if that has none.
func (h *heldXIDs) addProcess(detail XIDReport) {
	for _, x := range slices.Backward(h.waiting) {
		if !x.report.isSameError(detail) {
			continue
		}
		if x.report.Process.PID == 0 {
			x.report.Process = detail.Process
		}
		return
	}
}

// addUsers gives each error of a GPU the processes of the first round after it.
func (h *heldXIDs) addUsers(r *round) {
	for _, x := range h.waiting {
		if !x.reread && x.gpu.UUID == r.gpu.UUID && !r.time.Before(x.xid.Time) {
			x.reread = true
			x.users.addProcesses(r.gpu.within(x.report.Instance))
		}
	}
}

// due returns a channel that is ready when the first error has waited long enough, or nil if there is none.
func (h *heldXIDs) due() <-chan time.Time {
	if len(h.waiting) == 0 {
		return nil
	}
	return time.After(HoldXID - time.Since(h.waiting[0].xid.Time))
}

func (h *heldXIDs) releaseFirst() {
	x := h.waiting[0]
	h.waiting = slices.Delete(h.waiting, 0, 1)
	h.monitor.conclude(x)
	h.records.xid(&x.gpu, x.xid)
}

func (h *heldXIDs) releaseAll() {
	for len(h.waiting) > 0 {
		h.releaseFirst()
	}
}
