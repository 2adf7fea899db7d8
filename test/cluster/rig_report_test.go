//go:build cgo && linux

package cluster

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// What a failed test shows of each log, and of each list of objects.
const (
	logBytes  = 2000
	listBytes = 6000
)

// shownComponents has the tests that have shown the components' logs.
var shownComponents sync.Map

// showComponentsOnFailure shows the logs once for a test, so that its cleanups do not push the failure out of them.
func showComponentsOnFailure(t *testing.T) {
	if !t.Failed() {
		return
	}
	if _, shown := shownComponents.LoadOrStore(t, true); !shown {
		showLogs(t, logDir+"/*")
	}
}

// showOnFailure shows a namespace. It reads the containers' logs from the node, which also has earlier attempts'.
func (c *cluster) showOnFailure(t *testing.T, name string) {
	if !t.Failed() {
		return
	}
	defer showComponentsOnFailure(t)

	for _, args := range [][]string{{"get", "pods", "--output=wide"}, {"events"}} {
		output, err := c.TryKubectl(t, "", append(args, "--namespace="+name)...)
		if err != nil {
			output = err.Error()
		}
		t.Logf("%s in %s:\n%s", args, name, testkit.Tail(output, listBytes))
	}
	showLogs(t, "/var/log/pods/"+name+"_*/*/*.log")
}

func showLogs(t *testing.T, pattern string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if len(text) > 0 {
			t.Logf("%s:\n%s", path, testkit.Tail(string(text), logBytes))
		}
	}
}
