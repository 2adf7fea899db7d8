//go:build cgo && linux

package cluster

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// insideVariable is set for the run of this binary that is inside the node's namespaces.
const insideVariable = "GPU_EXPORTER_INSIDE_NODE"

// insideFlags are the flags for that run.
var insideFlags []string

// TestMain gives this binary three roles. Started by `go test`, it runs only TestRig, which starts it again inside the
// node's namespaces. There it runs the tests that were asked for. And containerd runs it as NVIDIA's runtime.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == nvidiaRuntime {
		exitWith(runNVIDIARuntime(os.Args[1:]))
	}

	// The tests mostly wait, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "4")
	flag.Parse()

	if isInside() {
		if err := prepareNode(); err != nil {
			exitWith(err)
		}
		m.Run()
		return
	}

	for _, name := range []string{"run", "skip", "count", "v", "parallel", "failfast", "short", "shuffle"} {
		insideFlags = append(insideFlags, fmt.Sprintf("-test.%s=%s", name, flag.Lookup("test."+name).Value))
	}
	_ = flag.Set("test.run", "^TestRig$")
	_ = flag.Set("test.skip", "")
	_ = flag.Set("test.count", "1")
	syscall.Umask(0o022) // the node's user must be able to read what is built for it
	e2e.Main(m)
}

func isInside() bool { return os.Getenv(insideVariable) != "" }

func exitWith(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// TestRig runs all tests inside the node's namespaces. There, it checks that they are kept apart from the host.
func TestRig(t *testing.T) {
	if !isInside() {
		skipWithoutNamespaces(t)
		runInside(t, stage(t))
		return
	}

	users := strings.Fields(testkit.ReadFile(t, "/proc/self/uid_map"))
	testkit.Equal(t, "the map of users", users, []string{"0", fmt.Sprint(firstHostID), fmt.Sprint(idCount)})

	routes := testkit.Output(t, testkit.Command(nil, "ip", "route", "show", "default"))
	testkit.Equal(t, "default routes", routes, "")
}
