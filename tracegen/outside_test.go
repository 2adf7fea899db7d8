package tracegen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// The manual's example is built in a module of its own, where nothing internal can be imported.
func TestAnOutsideModuleAddsAnAnalysis(t *testing.T) {
	const module = "github.com/gpuexporter/gpu-exporter"
	root := testkit.Must(filepath.Abs(testkit.Path()))(t)

	// Starting from our own go.mod gives it the same versions, so nothing has to be downloaded.
	goMod := strings.Replace(testkit.ReadFile(t, root+"/go.mod"), module, "example.org/outside", 1)
	goMod += fmt.Sprintf("require %[1]s v0.0.0\nreplace %[1]s => %[2]s\n", module, root)

	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod":          goMod,
		"go.sum":          testkit.ReadFile(t, root+"/go.sum"),
		"outside_test.go": testkit.ReadFile(t, "testdata/outside_test.go"),
	} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}

	env := []string{"RECORDING=" + root + "/testdata/v1/probes-authored.gpulog.gz"}
	cmd := testkit.Command(env, "go", "test", "-v")
	cmd.Dir = dir
	testkit.Contains(t, testkit.Output(t, cmd), "--- PASS: TestBarriers")
}
