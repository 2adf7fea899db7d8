package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func (w walk) innermost(t *testing.T, label string) gpulog.Frame {
	t.Helper()
	return w.stack(w.labelled(t, label)[0].ID)[0]
}

func TestMethodsAreNamedAfterTheirClass(t *testing.T) {
	onEachPython(t, "classes.py", func(t *testing.T, w walk) {
		for label, want := range map[string]string{
			"inherited":  "Base.forward",
			"overridden": "Base.forward",
			"decorated":  "Outer.Inner.__call__",
			"closure":    "Closing.__next__",
			"function":   "forward",
		} {
			testkit.Equal(t, label, w.innermost(t, label).Name, want)
		}
		testkit.Contains(t, w.functions(t, "overridden"), "Overriding.forward Base.forward")
	})
}

func TestNamesOfPythonFiles(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	script := testkit.ReadFile(t, source("stacks/files.py"))
	for _, file := range []string{
		"project/files.py", "project/models/net.py", "project/users/ada/mine.py", "loose/tool.py",
		"src/shared/__init__.py", "src/shared/layers/__init__.py", "ada/__init__.py", "bin/vllm",
	} {
		testkit.Check(t, os.MkdirAll(filepath.Join(root, filepath.Dir(file)), 0o700))
		testkit.Check(t, os.WriteFile(filepath.Join(root, file), []byte(script), 0o600))
	}
	testkit.Check(t, os.WriteFile(root+"/bin/train", []byte(strings.Repeat(script, 10)), 0o600))
	testkit.Check(t, os.Symlink("project", root+"/link"))

	want := map[string]string{
		root + "/project/models/net.py":          "own models/net.py",
		root + "/link/models/../models/other.py": "own models/other.py",
		root + "/project/users/ada/mine.py":      "own mine.py",
		root + "/project/torchinductor_notes.py": "own torchinductor_notes.py",
		root + "/src/shared/layers/conv.py":      "own shared/layers/conv.py",
		root + "/ada/train.py":                   "own train.py",
		root + "/loose/tool.py":                  "own tool.py",
		root + "/bin/train":                      "own train",
		"/home/ada/gone/train.py":                "own train.py",
		"/tmp/ipykernel_71/2231.py":              "own 2231.py",
		"<ipython-input-3-9f2>":                  "own <ipython-input-3-9f2>",
		"<stdin>":                                "own <stdin>",

		"/home/ada/env/lib/python3.12/site-packages/torch/nn/modules/conv.py": "installed torch/nn/modules/conv.py",
		"/usr/lib/python3/dist-packages/yaml/parser.py":                       "installed yaml/parser.py",
		root + "/bin/vllm": "installed vllm",
		strings.Repeat("/long", 400) + "/site-packages/far.py": "installed far.py",

		"/home/ada/env/lib/python3.12/asyncio/events.py": "standard asyncio/events.py",
		"/usr/lib64/python3.11/threading.py":             "standard threading.py",
		"<frozen runpy>":                                 "standard <frozen runpy>",

		"/tmp/torchinductor_ada/ab/cabc.py":                    "generated cabc.py",
		"/home/ada/.triton/cache/1f/launcher.py":               "generated launcher.py",
		"/scratch/compiled/xy/cxyz.py":                         "generated cxyz.py",
		"<string>":                                             "generated <string>",
		"<eval_with_key>.3 from /home/ada/net.py:9 in forward": "generated <eval_with_key>.3",
	}
	env := []string{"USER=ada", "TORCHINDUCTOR_CACHE_DIR=/scratch/compiled"}
	program := []string{python(t, "3.12"), root + "/loose/../link/files.py"}
	w := walkers[1].run(t, env, slices.AppendSeq(program, maps.Keys(want))...)

	got := map[string]string{}
	for path := range want {
		frame := w.innermost(t, path)
		got[path] = frame.Code.String() + " " + frame.File
	}
	testkit.Equal(t, "names", got, want)
}

func TestACommandIsTheUsersOwnCode(t *testing.T) {
	t.Parallel()
	const launch = "from walker import *; report('launch', released.stacks_here())"
	for command, want := range map[string]gpulog.Code{
		launch: gpulog.OwnCode,
		"from multiprocessing.spawn import spawn_main; " + launch: gpulog.GeneratedCode,
	} {
		w := plainWalker.run(t, nil, python(t, "3.12"), "-c", command)
		testkit.Equal(t, command, w.innermost(t, "launch").Code, want)
	}
}
