package outfile

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// maxSpoolBytes is three seconds of 200,000 kernels a second.
	maxSpoolBytes = 64 << 20
	pieceBytes    = 256 << 10

	// stallTime is how long a destination may take over one piece before it counts as stalled.
	stallTime = time.Second
)

// Spool writes a file from a goroutine of its own, so that its caller never waits for the destination.
type Spool struct {
	file   *File
	report func(error)
	done   chan struct{} // closed when the goroutine has ended

	mu      sync.Mutex
	changed *sync.Cond // is signalled when there are pieces, or the spool ends
	pieces  []*piece   // the first is being written, if writing is set
	account quota.Account
	writing bool
	began   time.Time // to write that piece
	ending  func()    // what to do with the file after the last piece; nil until then
	err     error
	lost    uint64
}

type piece struct {
	data    []byte
	records uint64
	isDraft bool
}

var sparePieces = sync.Pool{New: func() any { return &piece{data: make([]byte, 0, pieceBytes)} }}

// NewSpool takes over a file. From other goroutines, it calls report with ErrStalled when the destination stalls, with
// nil when it goes on, and with any other error when it has failed for good.
func NewSpool(file *File, report func(error)) *Spool {
	s := &Spool{file: file, report: report, done: make(chan struct{}), account: quota.Account{Use: quota.Recording}}
	s.changed = sync.NewCond(&s.mu)
	go s.run()
	return s
}

// Append copies data, which holds some records, for [File.Append].
func (s *Spool) Append(data []byte, records uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		s.lost += records
		return
	}

	for len(data) > 0 {
		last := s.openPiece()
		n := min(len(data), cap(last.data)-len(last.data))
		last.data = append(last.data, data[:n]...)
		data = data[n:]
		if len(data) == 0 {
			last.records += records
		}
	}
	s.changed.Signal()
}

// openPiece returns a last piece that can take more. It needs s.mu.
func (s *Spool) openPiece() *piece {
	last := len(s.pieces) - 1
	isFree := last > 0 || last == 0 && !s.writing
	if isFree && len(s.pieces[last].data) < cap(s.pieces[last].data) {
		return s.pieces[last]
	}
	return s.push(sparePieces.Get().(*piece))
}

func (s *Spool) push(p *piece) *piece {
	s.account.Force(cap(p.data))
	s.pieces = append(s.pieces, p)
	return p
}

// Draft takes data for [File.Draft]. records are those that the draft before did not have.
func (s *Spool) Draft(data []byte, records uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		s.lost += records
		return
	}
	s.push(&piece{data: data, records: records, isDraft: true})
	s.changed.Signal()
}

// State is how a spool is doing.
type State struct {
	Empty  bool
	Full   bool // it still takes what it is given
	Failed bool
	Lost   uint64        // records that it was given, and that will never be written
	Stuck  time.Duration // how long the destination has been at its present piece
}

// State returns how the spool is doing.
func (s *Spool) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := State{Empty: len(s.pieces) == 0, Full: s.isFull(), Failed: s.err != nil, Lost: s.lost}
	if s.writing {
		state.Stuck = time.Since(s.began)
	}
	return state
}

// isFull leaves half of the recording's quota to the sums, which take over then. It needs s.mu.
func (s *Spool) isFull() bool {
	held := s.account.Bytes()
	return held >= maxSpoolBytes || held > max(0, quota.Room(quota.Recording))
}

func (s *Spool) run() {
	defer close(s.done)
	for p := s.next(); p != nil; p = s.next() {
		err := s.write(p)
		s.finish(p, err)
		if err != nil {
			s.report(err)
		}
	}
	s.ending()
}

// next waits for a piece. It returns nil at the end.
func (s *Spool) next() *piece {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ending == nil && len(s.pieces) == 0 {
		s.changed.Wait()
	}
	if len(s.pieces) == 0 {
		return nil
	}
	s.writing = true
	s.began = time.Now()
	return s.pieces[0]
}

func (s *Spool) write(p *piece) error {
	reported := make(chan struct{})
	stall := time.AfterFunc(stallTime, func() {
		s.report(ErrStalled)
		close(reported)
	})

	var err error
	if p.isDraft {
		err = s.file.Draft(p.data)
	} else {
		err = s.file.Append(p.data)
	}

	if !stall.Stop() {
		<-reported
		if err == nil {
			s.report(nil)
		}
	}
	return err
}

// finish takes the first piece out of the spool.
func (s *Spool) finish(p *piece, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing = false
	if err != nil {
		s.fail(err)
	}
	if s.err != nil {
		return
	}

	s.pieces[0] = nil
	s.pieces = s.pieces[1:]
	s.account.Give(cap(p.data))
	if !p.isDraft {
		*p = piece{data: p.data[:0]}
		sparePieces.Put(p)
	}
}

// fail gives up on all that is not written. It needs s.mu.
func (s *Spool) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	for _, p := range s.pieces {
		s.lost += p.records
	}
	s.pieces = nil
	s.account.Close()
}

// Close writes what is left and closes the file, until ctx ends. It returns the first error of writing.
func (s *Spool) Close(ctx context.Context) error {
	return s.end(ctx, func() {
		if err := s.file.Close(); err != nil {
			s.abandon(err)
		}
	})
}

// Discard drops what is left, and waits for [File.Discard] until ctx ends.
func (s *Spool) Discard(ctx context.Context) {
	s.abandon(errors.New("it was discarded"))
	_ = s.end(ctx, s.file.Discard)
}

func (s *Spool) abandon(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fail(err)
}

func (s *Spool) end(ctx context.Context, ending func()) error {
	s.mu.Lock()
	s.ending = ending
	s.changed.Signal()
	s.mu.Unlock()

	select {
	case <-s.done:
	case <-ctx.Done(): // no call can interrupt a write to a disk, so the goroutine is left to it
		s.abandon(s.file.Stalled())
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
