package check

import (
	"context"
	"errors"
	"os"
	"path/filepath"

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
	path, err := library.FindCUPTI(ctx)
	switch {
	case errors.Is(err, library.ErrNoCUPTI):
		return absent("none here; only a workload that is to be timed needs it",
			"pip install nvidia-cuda-cupti, install the CUDA toolkit, or set GPULOG_CUPTI; PyTorch and JAX bring their own")
	case err != nil:
		return broken(err.Error(), "set it to the path of libcupti.so, or unset it")
	default:
		return found(path)
	}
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
