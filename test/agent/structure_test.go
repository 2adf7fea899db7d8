package agent

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// below lists, for each folder of the library, the folders that it may include.
var below = map[string][]string{
	"base":   {},
	"log":    {"base"},
	"core":   {"log"},
	"cuda":   {"core"},
	"opencl": {"core"},
	"nvtx":   {"core"},
	"stack":  {"core"},
	"launch": {"cuda", "stack"},
	"nccl":   {"cuda"},
	"cupti":  {"core", "cuda", "launch"},
	"meter":  {"core", "cuda", "opencl"},
	".":      {"core", "cuda", "launch", "opencl", "cupti", "meter", "nccl"}, // the table of parts
}

func agentFiles(t *testing.T, extension string) []string {
	top := testkit.Must(fs.Glob(os.DirFS(agentFolder), "*"+extension))(t)
	return append(top, testkit.Must(fs.Glob(os.DirFS(agentFolder), "*/*"+extension))(t)...)
}

func agentText(t *testing.T, name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(agentFolder, name)))(t))
}

func TestIncludesRunDownward(t *testing.T) {
	include := regexp.MustCompile(`#include "([^"]+)"`)
	for _, file := range append(agentFiles(t, ".c"), agentFiles(t, ".h")...) {
		folder := path.Dir(file)
		allowed := []string{"gpulog/host.h"}
		for _, lower := range below[folder] {
			allowed = append(allowed, lower+"/"+lower+".h")
		}
		for _, match := range include.FindAllStringSubmatch(agentText(t, file), -1) {
			header := match[1]
			if path.Dir(header) != folder && !slices.Contains(allowed, header) {
				t.Errorf("%s includes %s, and may include only its own folder's headers and %v", file, header, allowed)
			}
		}
	}
}

func TestTheListOfSourcesIsComplete(t *testing.T) {
	listed := strings.Fields(agentText(t, "sources"))
	present := agentFiles(t, ".c")
	slices.Sort(listed)
	slices.Sort(present)
	testkit.Equal(t, "gpulog/agent/sources", listed, present)
}

// Only the library's own locks know their owner, have an end to every wait, and are checked for their order.
func TestNoPlainMutexes(t *testing.T) {
	for _, file := range agentFiles(t, ".c") {
		if strings.Contains(agentText(t, file), "pthread_mutex") {
			t.Errorf("%s has a pthread mutex: use struct gl_lock", file)
		}
	}
}

func TestDeclarationsAgreeWithTheRealHeaders(t *testing.T) {
	t.Parallel()
	nvml := testkit.Output(t, exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml"))
	for _, variable := range []string{"CUDA12_HOME", "CUDA13_HOME"} {
		t.Run(variable, func(t *testing.T) {
			toolkit, _ := filepath.Glob(os.Getenv(variable) + "/targets/*/include")
			if len(toolkit) == 0 {
				testkit.Missing(t, variable)
			}
			check := exec.Command("c++", "-std=c++17", "-fsyntax-only", "-w", "-I"+agentFolder, publicHeaders,
				"-idirafter", toolkit[0], "-idirafter", strings.TrimSpace(nvml), source("abi.cpp"))
			testkit.Equal(t, "what the compiler says", testkit.Output(t, check), "")
		})
	}
}
