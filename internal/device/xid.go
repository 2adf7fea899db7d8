//go:build cgo && linux

package device

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// XID is an error that the driver reported.
type XID struct {
	Code uint64
	Time time.Time
}

// Meaning says what happened and what to do.
func (x XID) Meaning() string {
	return cmp.Or(meanings[x.Code], "see NVIDIA's catalogue of XID errors")
}

var meanings = map[uint64]string{
	8:   "the GPU stopped processing; check for overheating and for a kernel that never ends",
	13:  "a kernel raised an exception, such as an access out of range; debug the program with compute-sanitizer",
	31:  "a kernel used an address that is not mapped; debug the program with compute-sanitizer",
	32:  "commands to the GPU were corrupt, often on a bad PCIe link; check the slot and riser",
	38:  "the driver's firmware failed; reset the GPU",
	43:  "the GPU stopped a program after a fault in it; the GPU itself is well",
	45:  "the driver cleaned up after an earlier error, or after a program that was killed",
	48:  "memory had an error that ECC could not correct; drain the node and reset the GPU",
	61:  "a microcontroller hit a breakpoint; reset the GPU",
	62:  "a microcontroller halted; reset the GPU",
	63:  "a page or row of memory was marked for retirement or remapping; reset the GPU when it is free",
	64:  "a page or row of memory could not be retired or remapped; drain the node and test the GPU",
	68:  "the video decoder raised an exception",
	69:  "the graphics engine got a command that it does not allow",
	74:  "an NVLink failed; reset the GPU, and check its links if this recurs",
	79:  "the GPU fell off the bus; reboot the node, and check its power and cooling",
	92:  "ECC is correcting many errors; test the GPU",
	94:  "a memory error was contained to one program; restart that program",
	95:  "a memory error could not be contained; drain the node and reset the GPU",
	109: "a context switch timed out; reset the GPU if this recurs",
	119: "the GPU's system processor did not answer in time; reset the GPU",
	120: "the GPU's system processor failed; reset the GPU",
	121: "an error on the chip-to-chip link was corrected",
	140: "an ECC error could not be recovered; reset the GPU",
	143: "the GPU did not initialise; reboot the node",
	154: "the driver asks for a recovery action; nvidia-smi -q names it",
}

func (g *GPU) xidTotal() (n int) {
	for _, count := range g.XIDCounts {
		n += count
	}
	return n
}

const keptXIDs = 1024

func (m *Monitor) addXID(code uint64, is func(*record) bool) {
	m.mu.Lock()
	i := slices.IndexFunc(m.gpus, is)
	if i < 0 {
		m.mu.Unlock()
		m.options.Log.Error("A GPU that is not known reported an error", "xid", code)
		return
	}
	g, x := m.gpus[i], XID{code, time.Now()}
	if g.XIDCounts == nil {
		g.XIDCounts = map[uint64]int{}
	}
	g.XIDCounts[code]++
	g.XIDs = append(g.XIDs[max(0, len(g.XIDs)-keptXIDs):], x)
	which := GPU{Part: Part{UUID: g.UUID}, Index: g.Index}
	m.mu.Unlock()
	m.options.Log.Error("A GPU reported an error", "gpu", which.Index, "uuid", which.UUID, "xid", code, "meaning", x.Meaning())
	if m.options.OnXID != nil {
		m.options.OnXID(which, x)
	}
}

func (m *Monitor) awaitXIDs(ctx context.Context, set nvml.EventSet) {
	for ctx.Err() == nil {
		event, ret := set.Wait(500)
		switch {
		case ret == nvml.SUCCESS && event.EventType == nvml.EventTypeXidCriticalError:
			// Asking the GPU for its UUID would fail after just the errors that matter most.
			m.addXID(event.EventData, func(g *record) bool { return !g.read.IsZero() && g.handle == event.Device })
		case ret != nvml.SUCCESS && ret != nvml.ERROR_TIMEOUT:
			time.Sleep(500 * time.Millisecond)
		}
	}
}

var kernelXID = regexp.MustCompile(`NVRM: Xid \((?:PCI:)?([0-9a-fA-F]{4}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})[^)]*\): (\d{1,4})\b`)

// followKernelLog sees the XIDs that NVML does not pass on, too.
func (m *Monitor) followKernelLog(ctx context.Context) {
	file, err := os.Open(m.options.KernelLog)
	if err != nil {
		m.options.Log.Error("XIDs are not counted: the kernel's log cannot be read. Grant access, or leave out --device.kernel-log", "cause", err)
		return
	}
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	_, _ = file.Seek(0, io.SeekEnd)
	for in, line := bufio.NewReaderSize(file, 16<<10), ""; ctx.Err() == nil; {
		part, err := in.ReadString('\n')
		if line += part; err != nil {
			if !errors.Is(err, syscall.EPIPE) { // which only says that old messages were overwritten
				time.Sleep(200 * time.Millisecond)
			}
			continue
		}
		if found := kernelXID.FindStringSubmatch(line); found != nil {
			code, _ := strconv.ParseUint(found[2], 10, 64)
			m.addXID(code, func(g *record) bool { return strings.Contains(g.Texts["DEV_PCI_BUSID"], strings.ToUpper(found[1])+".") })
		}
		line = ""
	}
}
