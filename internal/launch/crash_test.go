//go:build linux

package launch

import (
	"os"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// crashAfterStarting is the first argument with which this program supervises a command, and then panics.
const crashAfterStarting = "crash-after-starting"

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == WitnessCommand:
		Witness()
	case len(os.Args) > 1 && os.Args[1] == crashAfterStarting:
		command := &Command{Args: os.Args[2:], Warn: func(string) {}}
		supervisor, _ := Supervise(command, Folder{})
		supervisor.Start()
		panic("a fault of the exporter's")
	default:
		os.Exit(m.Run())
	}
}

func TestTheCommandOutlivesACrash(t *testing.T) {
	const script = `while kill -0 $PPID 2>/dev/null; do sleep 0.05; done; sleep 0.5; echo still running`
	output, _ := testkit.Command(nil, os.Args[0], crashAfterStarting, "sh", "-c", script).CombinedOutput()
	testkit.Contains(t, string(output), "a fault of the exporter's", "still running")
}
