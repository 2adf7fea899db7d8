package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoCUPTI reports that FindCUPTI found none.
var ErrNoCUPTI = errors.New("no CUPTI")

// FindCUPTI returns the CUPTI that libgpulog would load into a program started from this shell, unless
// that program brings its own. It follows gpulog/agent/cupti/find.c, and one test holds both to the same cases.
func FindCUPTI(ctx context.Context) (string, error) {
	if path := os.Getenv("GPULOG_CUPTI"); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("GPULOG_CUPTI: %w", err)
		}
		return path, nil
	}
	patterns := slices.Concat(
		wheelFolders(ctx),
		filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")),
		loaderFolders(ctx),
		toolkitFolders(os.Getenv("CUDA_HOME")),
		toolkitFolders("/usr/local/cuda"),
	)
	for _, name := range []string{"libcupti.so.13", "libcupti.so.12"} {
		for _, pattern := range patterns {
			if paths, _ := filepath.Glob(filepath.Join(pattern, name)); len(paths) > 0 {
				return paths[0], nil
			}
		}
	}
	return "", ErrNoCUPTI
}

func wheelFolders(ctx context.Context) []string {
	const script = "import sysconfig; print(sysconfig.get_path('purelib'))"
	packages, err := exec.CommandContext(ctx, "python3", "-c", script).Output()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(strings.TrimSpace(string(packages)), "nvidia/*/lib")}
}

// loaderFolders returns those in which the dynamic loader's cache has a CUPTI.
func loaderFolders(ctx context.Context) []string {
	cache, _ := exec.CommandContext(ctx, "/sbin/ldconfig", "-p").Output()
	var folders []string
	for line := range strings.Lines(string(cache)) {
		name, path, _ := strings.Cut(line, " => ")
		if strings.Contains(name, "libcupti.so") {
			folders = append(folders, filepath.Dir(path))
		}
	}
	return folders
}

func toolkitFolders(root string) []string {
	if root == "" {
		return nil
	}
	return []string{root + "/extras/CUPTI/lib64", root + "/lib64", root + "/lib", root + "/targets/*/lib"}
}
