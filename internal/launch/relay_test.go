package launch

import (
	"os"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestASignalThatTheCommandRepeatsToItsGroupIsNotForTheParent(t *testing.T) {
	const scheduler, command = 1<<30 + 1, 1<<30 + 2 // no process has these ids
	const term = int32(syscall.SIGTERM)
	r := &relay{command: &os.Process{Pid: command}, forked: true}

	r.handle(event{Kind: caught, Value: term, Sender: scheduler})
	r.handle(event{Kind: caught, Value: term, Sender: command})
	r.handle(event{Kind: witnessed, Value: term, Sender: scheduler})
	testkit.Equal(t, "signals to pass on", len(r.held), 0)
}
