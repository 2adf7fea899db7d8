package device

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// restartEvery is how often the driver's library is started afresh while some GPUs, but not all, are down.
const restartEvery = time.Minute

// worker reads one GPU for as long as a session lasts.
type worker struct {
	reader Reader
	index  int
	busy   bool // a read is under way; guarded by Monitor.mu
}

// poll runs one session after another until ctx ends.
func (m *Monitor) poll(ctx context.Context) {
	defer close(m.stopped)
	ticker := time.NewTicker(m.options.Interval)
	defer ticker.Stop()
	late := time.AfterFunc(StartDeadline, m.stopWaiting)
	defer late.Stop()

	for {
		m.listBus()
		session, err := m.options.Backend.Open()
		m.setDriverError(err)
		if err == nil {
			m.readSession(ctx, session, ticker.C)
			session.Close()
		}

		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *Monitor) setDriverError(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && !errors.Is(err, m.driverErr) {
		m.options.Log.Info(
			"No device metrics until an NVIDIA driver answers: install one, or give this container the GPUs", "nvml", err)
	}
	m.driverErr = err
	if err != nil {
		m.finishAttempt()
	}
}

// finishAttempt notes that every GPU has been tried. It needs m.mu.
func (m *Monitor) finishAttempt() {
	m.attempted = true
	m.takeCensus()
	m.judge()
}

// stopWaiting ends the first attempt if a call of the driver still hangs.
func (m *Monitor) stopWaiting() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.attempted {
		m.finishAttempt()
	}
}

// readSession reads until ctx ends or the library needs a restart. No read is under way when it returns.
func (m *Monitor) readSession(ctx context.Context, session Session, tick <-chan time.Time) {
	began := time.Now()
	m.setWorkers(session.Readers())

	var reads sync.WaitGroup
	defer reads.Wait()
	m.startReads(&reads, anyGPU)
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.reread:
			m.startReads(&reads, hadXID)
		case <-tick:
			if m.needsRestart(time.Since(began)) {
				return
			}
			m.listBus()
			m.startReads(&reads, anyGPU)
		}
	}
}

func anyGPU(*slot) bool   { return true }
func hadXID(s *slot) bool { return s.afterXID }

func (m *Monitor) setWorkers(readers []Reader) {
	m.options.Log.Debug("Reading NVML", "gpus", len(readers))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.workers = nil
	for index, reader := range readers {
		m.workers = append(m.workers, &worker{reader: reader, index: index})
	}
	if len(readers) == 0 {
		m.finishAttempt()
	}
}

// anyBusy reports whether a read is under way. It needs m.mu.
func (m *Monitor) anyBusy() bool {
	return slices.ContainsFunc(m.workers, func(w *worker) bool { return w.busy })
}

// needsRestart is never true while a read hangs, because shutting the library down under it would crash.
func (m *Monitor) needsRestart(sessionAge time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.anyBusy() {
		return false
	}

	var up, down int
	for _, s := range m.slots {
		switch {
		case s.denied():
		case s.answered() && slices.Contains(m.workers, s.worker):
			up++
		default:
			down++
		}
	}
	if up == 0 {
		return true
	}
	return down > 0 && sessionAge >= restartEvery
}

// startReads starts a read of each wanted GPU whose last one is over.
func (m *Monitor) startReads(reads *sync.WaitGroup, wanted func(*slot) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range m.workers {
		if w.busy {
			continue
		}
		s := m.slotOf(w, "")
		if !wanted(s) {
			continue
		}

		w.busy = true
		s.expectWithin(Deadline)
		afterXID := s.afterXID
		s.afterXID = false
		reads.Go(func() {
			var dropped Dropped
			gpu, err := w.reader.Read(afterXID, &dropped)
			m.store(w, gpu, dropped, err)
		})
	}
}

// store keeps the outcome of a read for Run to hand on.
func (m *Monitor) store(w *worker, gpu GPU, dropped Dropped, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.slotOf(w, gpu.UUID)
	previous := s.err
	s.update(w, gpu, dropped, err)
	m.learnFrom(s)
	s.expectWithin(m.options.Interval + Deadline)

	switch {
	case s.denied() && !errors.Is(previous, ErrDenied):
		m.options.Log.Info("Leaving out a GPU that this process may not open", "gpu", w.index)
	case err != nil && previous == nil:
		m.options.Log.Error("A GPU does not answer", "gpu", w.index, "uuid", s.gpu.UUID, "nvml", err)
	}

	w.busy = false
	if m.anyBusy() {
		m.judge()
	} else {
		m.finishAttempt()
	}
}
