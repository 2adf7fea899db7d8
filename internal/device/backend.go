package device

import (
	"context"
	"errors"
	"time"
)

// Backend is one vendor's driver.
type Backend interface {
	// Open starts the driver's library. A monitor has one session at a time.
	Open() (Session, error)
	// OnBus returns the GPUs that the driver ought to have, by their [FactBusID]. It does not call the driver.
	OnBus() map[string]BusGPU
	// PastXIDs returns what the kernel has logged so far, oldest first. It fails if that log cannot be read.
	PastXIDs() ([]XIDReport, error)
	// WatchXIDs reports the errors after those, of all sessions and of the time between them, until ctx ends.
	WatchXIDs(ctx context.Context, report func(XIDReport))
}

// BusGPU is what the PCI bus says of a GPU.
type BusGPU struct {
	SlotLanes int // 0 if it is not known
}

// Session is the driver's library while it is started.
type Session interface {
	// Readers returns one reader for each GPU, by index.
	Readers() []Reader
	// Close stops the library. No read may be under way.
	Close()
}

// Reader reads one GPU. One goroutine uses it at a time.
type Reader interface {
	// Read returns what can be read now, and counts in dropped what it left out. It may hang.
	// With an error, it still gives the GPU's UUID and facts if it knows them.
	// AfterXID says that the GPU has reported an error since the last read.
	Read(afterXID bool, dropped *Dropped) (GPU, error)
}

// ErrDenied is what a [Reader] returns for a GPU that this process may not open, such as one outside its cgroup.
var ErrDenied = errors.New("this process may not open the GPU")

// ErrLost is what a [Reader] returns for a GPU that has left the bus.
var ErrLost = errors.New("GPU is lost")

// Dropped counts readings that were left out.
type Dropped struct {
	Failed     int // the driver gave an error
	Impossible int // the value cannot be true
}

// XIDReport is an error as a backend reports it.
type XIDReport struct {
	Time     time.Time
	BusID    string // the [FactBusID] of the GPU or the switch
	Instance InstanceID
	OfSwitch bool

	Code    uint32
	Meaning string // what happened, and for an error of the GPU's own what to do
	Remedy  Remedy
	// ByProgram marks an error that a program causes, and that leaves the GPU well.
	ByProgram bool
	Advice    string // for whoever runs that program, or ""
	// Process is the one that the driver names, if it does. Its owner is known only if that pid could be looked up.
	Process User

	// Uncounted marks a report that is no new error. It may still know more than the last one did.
	Uncounted bool
	// Mended says that the GPU has been reset, or with no BusID, that all have.
	Mended bool
}

func (r XIDReport) concerns(g *GPU) bool { return r.BusID != "" && r.BusID == g.Facts[FactBusID] }
