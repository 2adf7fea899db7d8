//go:build cgo && linux

package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// What a failed test shows of each log, and of each list of objects.
const (
	logBytes  = 2000
	listBytes = 6000
)

func showComponents(t *testing.T) { showLogs(t, logDir+"/*") }

// showNamespace reads the containers' logs from the node, which also has those of earlier attempts.
func (c *cluster) showNamespace(t *testing.T, name string) {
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
