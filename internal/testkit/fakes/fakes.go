// Package fakes builds the fake driver, CUPTI and NVML of test/fake, and programs that run on them.
package fakes

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// What [Builder.BuildFakes] makes, as names for [Builder.Path]. Each CUPTI has a folder to itself, so that a test can
// keep it off the loader's path.
const (
	Machine = "driver/libfakemachine.so"
	Driver  = "driver/libcuda.so.1"
	NVML    = "driver/libnvidia-ml.so.1"
	CUPTI12 = "cupti12/libcupti.so.12"
	CUPTI13 = "cupti13/libcupti.so.13"
	Plain   = "plain" // the scenarios that link only the driver
)

// Target is one run of the compiler.
type Target struct {
	Output  string
	Sources []string // patterns in test/fake
	Except  string   // a source to leave out
	Links   []string // targets that have been built
	Flags   []string
}

// Program returns the target for the scenarios in one folder of test/fake/program. It has that folder's name.
func Program(folder string, links ...string) Target {
	return Target{
		Output:  folder,
		Sources: []string{"program/*.c", "program/" + folder + "/*.c"},
		Links:   links,
		Flags:   []string{"-rdynamic", "-Wl,-z,now"},
	}
}

// Builder builds targets into a folder.
type Builder struct {
	Dir      string
	Compiler string
	Flags    []string // for every target, such as a sanitizer's
}

// Path returns where a target is built.
func (b Builder) Path(name string) string { return filepath.Join(b.Dir, name) }

// BuildFakes builds the libraries and Plain.
func (b Builder) BuildFakes() error {
	cupti12 := b.library(CUPTI12, "cupti", Driver, Machine)
	cupti12.Except = "second_interface.c"

	// Each stage needs only those before it.
	stages := [][]Target{
		{b.library(Machine, "machine")},
		{b.library(Driver, "driver", Machine), b.library(NVML, "nvml", Machine)},
		{b.library(CUPTI13, "cupti", Driver, Machine), cupti12, Program(Plain, Driver)},
	}
	for _, stage := range stages {
		if err := b.Build(stage...); err != nil {
			return err
		}
	}
	return nil
}

func (b Builder) library(output, folder string, links ...string) Target {
	return Target{
		Output:  output,
		Sources: []string{folder + "/*.c"},
		Links:   links,
		Flags: []string{
			"-shared", "-fvisibility=hidden",
			// -Bsymbolic keeps a fake's calls to itself away from the hooks that libgpulog puts on its symbols.
			"-Wl,-Bsymbolic,-z,nodelete,-soname," + filepath.Base(output),
			// $ORIGIN is for copies in a container.
			"-Wl,--disable-new-dtags,-rpath," + filepath.Dir(b.Path(Machine)) + ":$ORIGIN",
		},
	}
}

// Build builds targets all at once, so none may need another of them.
func (b Builder) Build(targets ...Target) error {
	failures := make([]error, len(targets))
	var running sync.WaitGroup
	for i, target := range targets {
		running.Go(func() { failures[i] = b.compile(target) })
	}
	running.Wait()
	return errors.Join(failures...)
}

func (b Builder) compile(target Target) error {
	// The fakes ignore many parameters of the real functions.
	args := []string{"-std=gnu11", "-D_GNU_SOURCE", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Wno-unused-parameter"}
	if testkit.InCI() {
		args = append(args, "-Werror")
	}
	args = append(args, b.Flags...)
	args = append(args, "-o", b.Path(target.Output))
	for _, pattern := range target.Sources {
		sources, _ := filepath.Glob(testkit.Path("test", "fake", pattern))
		sources = slices.DeleteFunc(sources, func(path string) bool { return filepath.Base(path) == target.Except })
		args = append(args, sources...)
	}
	for _, name := range target.Links {
		args = append(args, b.Path(name))
	}
	args = slices.Concat(args, target.Flags, []string{"-ldl"})

	if err := os.MkdirAll(filepath.Dir(b.Path(target.Output)), 0o755); err != nil {
		return err
	}
	if output, err := exec.Command(b.Compiler, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", target.Output, err, output)
	}
	return nil
}
