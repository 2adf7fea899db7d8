// Package library finds, builds and installs libgpulog.
package library

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Name is the library's file name, and its soname.
const Name = "libgpulog.so"

// Path returns GPULOG_LIBRARY, or the library that was released beside this program, or one that
// it builds from its own copy of the source into the user's cache.
func Path() (string, error) {
	if path := os.Getenv("GPULOG_LIBRARY"); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("GPULOG_LIBRARY: %w", err)
		}
		return filepath.Abs(path)
	}
	if self, err := os.Executable(); err == nil {
		if path := filepath.Join(self, "..", "..", "lib", Name); exists(path) {
			return path, nil
		}
	}
	if runtime.GOOS != "linux" {
		return "", errors.New("libgpulog needs Linux")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder to build libgpulog in (%w): set XDG_CACHE_HOME, or GPULOG_LIBRARY", err)
	}
	path := filepath.Join(cache, "gpu-exporter", fingerprint(), Name)
	if exists(path) {
		return path, nil
	}
	return path, Build(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fingerprint tells builds apart, in a home folder that several kinds of machine may share.
func fingerprint() string {
	h := sha256.New()
	system, _ := os.ReadFile("/etc/os-release")
	_, _ = fmt.Fprint(h, runtime.GOARCH, os.Getenv("CC"), string(system))
	_ = fs.WalkDir(gpulog.Source, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := gpulog.Source.ReadFile(path) // a folder has none
		_, _ = h.Write(content)
		return nil
	})
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// Build compiles the library with CC and any further flags. Many processes may do so at once.
func Build(path string, flags ...string) error {
	work, err := os.MkdirTemp("", "gpulog-build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.CopyFS(work, gpulog.Source); err != nil {
		return err
	}
	sources, _ := fs.Glob(gpulog.Source, "agent/*.c")
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	// The library is never unloaded, because it has a thread, and drivers keep pointers to its functions.
	usual, _ := gpulog.Source.ReadFile("agent/flags")
	cmd := exec.Command(compiler[0], slices.Concat(compiler[1:], []string{"-o", Name}, sources, strings.Fields(string(usual)), flags)...)
	cmd.Dir = work
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build libgpulog (%w): install a C compiler, or set GPULOG_LIBRARY to a released library\n%s", err, out)
	}
	built, err := os.ReadFile(filepath.Join(work, Name))
	if err != nil {
		return err
	}
	return place(path, built)
}

// place writes a file by renaming it. Writing over a library would crash the programs that use it.
func place(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(0o644), file.Close()); err == nil {
		return os.Rename(file.Name(), path)
	}
	return errors.Join(err, os.Remove(file.Name()))
}
