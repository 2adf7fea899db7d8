//go:build cgo

package launch

import (
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// pipeToWitness returns a witness with no process, and the end that such a process would read.
func pipeToWitness(t *testing.T) (*witness, *os.File) {
	reader, writer, err := os.Pipe()
	testkit.Check(t, err)
	t.Cleanup(func() {
		_ = reader.Close()
		_ = writer.Close()
	})
	return &witness{requests: writer}, reader
}

// runToEnd spawns a command that succeeds.
func runToEnd(t *testing.T, w *witness) (pid int) {
	pid = testkit.Must(spawn([]string{"true"}, nil, 0, w))(t)
	var status syscall.WaitStatus
	testkit.Must(syscall.Wait4(pid, &status, 0, nil))(t)
	testkit.Equal(t, "wait status", status, 0)
	return pid
}

func TestTheChildTellsTheWitnessItsID(t *testing.T) {
	w, reader := pipeToWitness(t)
	pid := runToEnd(t, w)
	testkit.Check(t, w.requests.Close())

	var got request
	testkit.Must(io.ReadFull(reader, frames.Bytes(frames.One(&got))))(t)
	testkit.Equal(t, "request", got, request{Kind: started, Value: int32(pid)})
}

func TestTheCommandRunsWithoutAWitness(t *testing.T) {
	runToEnd(t, nil)

	w, reader := pipeToWitness(t)
	testkit.Check(t, reader.Close())
	runToEnd(t, w)
}
