package library

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestEachContainersLinkLeadsToItsLastValue(t *testing.T) {
	prefix := t.TempDir()
	environment := []string{
		"GPULOG_LINK.own-tool.10=/last.so", "GPULOG_LINK.own-tool.0=/ours.so", "GPULOG_LINK.own-tool.2=/first.so",
		"GPULOG_LINK.plain.0=/ours.so",
		"GPULOG_LINK.none.0=/ours.so", "GPULOG_LINK.none.1=",
		"GPULOG_LINK.relative.0=/ours.so", "GPULOG_LINK.relative.1=tool.so",
		"OTHER.1=/other.so",
	}
	for range 2 { // a pod's init containers may run again
		testkit.Contains(t, fmt.Sprint(LinkContainers(prefix, environment)), "tool.so from envFrom is not an absolute path")
	}

	targets := map[string]string{}
	for _, path := range testkit.Must(filepath.Glob(prefix + "/containers/*/*"))(t) {
		targets[filepath.Base(filepath.Dir(path))] = testkit.Must(os.Readlink(path))(t)
	}
	testkit.Equal(t, "targets", targets, map[string]string{"own-tool": "/last.so", "plain": "/ours.so"})
}
