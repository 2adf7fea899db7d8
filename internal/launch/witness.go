package launch

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// WitnessCommand is the first argument with which `run` starts this program again. It must then call [Witness].
const WitnessCommand = "signal-witness"

// folderVariable tells the witness which folder to remove if `run` is killed.
const folderVariable = "GPU_EXPORTER_RUN_FOLDER"

// witness is a process beside the command that nobody has a reason to signal alone. Whatever signals the job's group,
// each of its processes, or all that match the command's arguments, signals the witness too, and the witness posts it.
//
// Its methods do nothing on nil.
type witness struct {
	process  *os.Process
	requests *os.File // it ends when this is closed
}

// request is what `run` tells the witness.
type request struct {
	Kind  requestKind
	Value int32
}

type requestKind int32

const (
	question     requestKind = iota // post an answered event with this Value
	started                         // the command has the process id Value
	stopping                        // `run` stops because the command has
	continued                       // and that is over
	finished                        // the command has ended
	requestKinds                    // anything from here on is text, from the report of a crash
)

// startWitness does not wait for the process to be ready.
func startWitness(events *eventPipe, command []string, folder string) (*witness, error) {
	program, err := openOwnProgram()
	if err != nil {
		return nil, err
	}
	defer program.Close()
	witnessEnd, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer witnessEnd.Close()

	args := slices.Concat(invocation(program), []string{WitnessCommand}, command)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), folderVariable+"="+folder, "GOMAXPROCS=1")
	cmd.Stdin = witnessEnd
	cmd.Stdout = events.writer
	cmd.ExtraFiles = []*os.File{program}
	if err := cmd.Start(); err != nil {
		_ = requests.Close()
		return nil, err
	}
	_ = debug.SetCrashOutput(requests, debug.CrashOptions{})
	return &witness{process: cmd.Process, requests: requests}, nil
}

func openOwnProgram() (*os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// invocation returns the words that start a program, given as descriptor 3, by way of its dynamic loader.
// Then `pidof gpu-exporter` does not find the witness, and a signal to all that it finds is passed on.
func invocation(program *os.File) []string {
	if runtime.GOOS != "linux" {
		return []string{program.Name()}
	}
	const path = "/proc/self/fd/3"
	file, err := elf.NewFile(program)
	if err != nil {
		return []string{path}
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, _ := io.ReadAll(segment.Open())
			return []string{string(bytes.TrimRight(loader, "\x00")), path}
		}
	}
	return []string{path}
}

func (w *witness) is(pid int) bool { return w != nil && pid == w.process.Pid }

func (w *witness) tell(r request) {
	if w != nil {
		_, _ = w.requests.Write(frames.Bytes(frames.One(&r)))
	}
}

// wake continues a witness that was stopped with its group. It reports false if the witness has gone.
func (w *witness) wake() bool {
	if w == nil || state(w.process.Pid) == zombieState {
		return false
	}
	if isStopped(w.process.Pid) {
		_ = w.process.Signal(syscall.SIGCONT)
	}
	return w.process.Signal(syscall.Signal(0)) == nil
}

func (w *witness) dismiss() {
	if w != nil {
		_ = w.process.Kill()
		_, _ = w.process.Wait()
	}
}
