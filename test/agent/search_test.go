package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// `check` must name the CUPTI that the library would load.
func TestGoAndCFindTheSameCUPTI(t *testing.T) {
	const (
		wheel12   = "site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"
		wheel13   = "site-packages/nvidia/cu13/lib/libcupti.so.13"
		onPath13  = "path/libcupti.so.13"
		extras13  = "cuda/extras/CUPTI/lib64/libcupti.so.13"
		lib6413   = "cuda/lib64/libcupti.so.13"
		targets13 = "cuda/targets/x86_64-linux/lib/libcupti.so.13"
	)
	anyLibrary := testkit.Must(os.ReadFile(compile(t, "hooked.c", "any.so", "-shared", "-fPIC")))(t)
	for name, c := range map[string]struct {
		present []string
		chosen  string // by GPULOG_CUPTI
		want    string
	}{
		"the variable first":        {present: []string{wheel13, lib6413}, chosen: lib6413, want: lib6413},
		"then a wheel":              {present: []string{wheel13, onPath13, extras13}, want: wheel13},
		"then the loader's path":    {present: []string{onPath13, extras13}, want: onPath13},
		"then CUDA_HOME's extras":   {present: []string{lib6413, extras13}, want: extras13},
		"then the rest of it":       {present: []string{targets13}, want: targets13},
		"the driver's major before": {present: []string{wheel12, targets13}, want: targets13},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			write := func(name string, content []byte) string {
				path := filepath.Join(root, name)
				testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
				testkit.Check(t, os.WriteFile(path, content, 0o755))
				return path
			}
			for _, name := range c.present {
				write(name, anyLibrary)
			}
			extension := write("site-packages/framework/extension.so", anyLibrary)
			write("bin/python3", []byte("#!/bin/sh\necho "+root+"/site-packages\n"))
			command := unit(t, nil, "find_cupti", extension)

			t.Setenv("PATH", root+"/bin")
			t.Setenv("LD_LIBRARY_PATH", root+"/path")
			t.Setenv("CUDA_HOME", root+"/cuda")
			if c.chosen != "" {
				t.Setenv("GPULOG_CUPTI", filepath.Join(root, c.chosen))
			}
			want := filepath.Join(root, c.want)
			testkit.Equal(t, "Go's", testkit.Must(library.FindCUPTI(t.Context()))(t), want)
			command.Env = os.Environ()
			testkit.Equal(t, "C's", strings.TrimSpace(testkit.Output(t, command)), want)
		})
	}
}
