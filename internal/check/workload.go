package check

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/tmpfs"
)

func checkLibrary(context.Context, Options) finding {
	path, err := library.Path()
	if err != nil {
		return absent(err.Error(), "install gcc, or unpack a release")
	}
	return found(path)
}

// checkCUPTI looks where libgpulog would, for a program started from this shell.
func checkCUPTI(ctx context.Context, _ Options) finding {
	path, err := findCUPTI(ctx)
	switch {
	case errors.Is(err, errNoCUPTI):
		return absent("none here; only a workload that is to be timed needs it",
			"pip install nvidia-cuda-cupti, install the CUDA toolkit, or set GPULOG_CUPTI; PyTorch and JAX bring their own")
	case err != nil:
		return broken(err.Error(), "set it to the path of libcupti.so, or unset it")
	default:
		return found(path)
	}
}

var errNoCUPTI = errors.New("no CUPTI")

func findCUPTI(ctx context.Context) (string, error) {
	if path := os.Getenv("GPULOG_CUPTI"); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", errors.New("GPULOG_CUPTI: " + err.Error())
		}
		return path, nil
	}

	const script = "import sysconfig; print(sysconfig.get_path('purelib'))"
	packages, _ := exec.CommandContext(ctx, "python3", "-c", script).Output()
	folders := []string{strings.TrimSpace(string(packages)) + "/nvidia/*/lib"}
	folders = append(folders, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	for _, root := range []string{os.Getenv("CUDA_HOME"), "/usr/local/cuda", "/usr"} {
		for _, below := range []string{"/extras/CUPTI/lib64", "/lib64", "/lib", "/targets/*/lib", "/lib/*-linux-gnu"} {
			folders = append(folders, root+below)
		}
	}
	for _, folder := range folders {
		if paths, _ := filepath.Glob(folder + "/libcupti.so.1[2-9]"); len(paths) > 0 {
			return paths[0], nil
		}
	}
	return "", errNoCUPTI
}

func checkFolder(_ context.Context, o Options) finding {
	const useMemory = "use a folder in /dev/shm, or an emptyDir volume with medium: Memory"
	_, err := os.Stat(o.Dir)
	switch {
	case errors.Is(err, os.ErrNotExist) && tmpfs.Holds(filepath.Dir(o.Dir)):
		return found(o.Dir + " will be made on a tmpfs")
	case err != nil:
		return broken(err.Error(), useMemory)
	case !tmpfs.Holds(o.Dir):
		return broken(o.Dir+" is not on a tmpfs, so kernels cannot log to it", useMemory)
	}

	folder, err := gpulog.OpenFolder(o.Dir, nil)
	if errors.Is(err, gpulog.ErrHeld) {
		return found(o.Dir + ", which an exporter is draining")
	}
	if err != nil {
		return broken(err.Error(), "let this user write there")
	}
	_ = folder.Close()
	return found(o.Dir + ", on a tmpfs")
}
