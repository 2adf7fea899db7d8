package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// mostFrames is how many of a stack's innermost frames the library keeps.
const mostFrames = 256

// A walker is a copy of the library with testdata/stacks/exports.c in it.
type walker struct {
	name    string
	flags   []string
	runtime string // of its sanitizer, which Python must load first
	path    func() (string, error)
}

func newWalker(name, runtime string, flags ...string) walker {
	build := func() (string, error) {
		path := filepath.Join(e2e.Scratch, "walker-"+name, library.Name)
		return path, library.Build(path, slices.Concat(flags, []string{source("stacks/exports.c")})...)
	}
	return walker{name: name, flags: flags, runtime: runtime, path: sync.OnceValues(build)}
}

var (
	plainWalker = newWalker("plain", "", "-DGL_CHECK_LOCKS")
	walkers     = []walker{
		plainWalker,
		newWalker("address-undefined", "libasan.so", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
		newWalker("thread", "libtsan.so", "-g", "-fsanitize=thread"),
	}
)

// A sighting is an id that a program got.
type sighting struct {
	Label  string
	ID     uint32
	Depth  int        // by libc, if the program says
	Frames []struct { // as Python gives them, if the program says
		File string
		Name string
		Line uint32
	}
}

// A walk is what a program that called a walker left.
type walk struct {
	*testkit.Records
	sightings []sighting
	stderr    string
}

// run runs a program that prints sightings.
func (w walker) run(t *testing.T, env []string, program ...string) walk {
	t.Helper()
	saved := filepath.Join(t.TempDir(), "saved.gpulog")
	env = append(env,
		"GPULOG_LIBRARY="+testkit.Must(w.path())(t), "GPULOG_DIR="+testkit.MemoryDir(t), "GPULOG_FILE="+saved,
		"PYTHONPATH="+source("stacks"), "PYTHONDONTWRITEBYTECODE=1", "ASAN_OPTIONS=detect_leaks=0")
	if w.runtime != "" {
		runtime := strings.TrimSpace(testkit.Output(t, exec.Command("cc", "-print-file-name="+w.runtime)))
		// The sanitizers' fixed mappings can collide with random addresses. They see Python's objects only in malloc's heap.
		program = append([]string{"setarch", "-R", "env", "LD_PRELOAD=" + runtime, "PYTHONMALLOC=malloc"}, program...)
	}

	var stderr strings.Builder
	cmd := testkit.Command(env, program[0], program[1:]...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}

	result := walk{Records: e2e.Read(t, saved), stderr: stderr.String()}
	for line := range strings.Lines(string(output)) {
		var seen sighting
		testkit.Check(t, json.Unmarshal([]byte(line), &seen))
		result.sightings = append(result.sightings, seen)
	}
	return result
}

// stack returns the frames of an id, the innermost first.
func (w walk) stack(id uint32) []gpulog.Frame { return slices.Collect(w.Process.Stack(id)) }

// labelled returns the sightings with a label, of which there must be some.
func (w walk) labelled(t *testing.T, label string) []sighting {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(w.sightings), func(s sighting) bool { return s.Label != label })
	if len(found) == 0 {
		t.Fatalf("the program did not report %q", label)
	}
	return found
}

// functions returns the names in the first stack with a label, the outermost first.
func (w walk) functions(t *testing.T, label string) string {
	t.Helper()
	var names []string
	for _, frame := range slices.Backward(w.stack(w.labelled(t, label)[0].ID)) {
		names = append(names, frame.Name)
	}
	return strings.Join(names, " ")
}

// tool returns the path of something that .ci/tools installs.
func tool(t *testing.T, parts ...string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("GPU_EXPORTER_TOOLS"), filepath.Join(parts...))
	if _, err := os.Stat(path); err != nil {
		testkit.Missing(t, fmt.Sprint(path, " in GPU_EXPORTER_TOOLS"))
	}
	return path
}
