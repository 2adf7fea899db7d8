// Package library finds, builds and installs libgpulog, and finds the CUPTI that it would load.
package library

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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
	if path, ok := released(); ok {
		return path, nil
	}
	return cached()
}

// released returns the library in PREFIX/lib, for a program in PREFIX/bin.
func released() (string, bool) {
	self, err := os.Executable()
	if err != nil {
		return "", false
	}
	path := filepath.Join(self, "..", "..", "lib", Name)
	return path, exists(path)
}

func cached() (string, error) {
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
	err = errors.Join(err, file.Chmod(0o644), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
