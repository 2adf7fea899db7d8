package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/text"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// finding is the state of one thing that the exporter can use.
type finding struct{ state, what, cure string }

func found(what string) finding         { return finding{"ok", what, ""} }
func missing(what, cure string) finding { return finding{"absent", what, cure} }
func broken(what, cure string) finding  { return finding{"BROKEN", what, cure} }

func check(cmd *kingpin.CmdClause) action {
	dir := cmd.Flag("dir", "The folder of log files.").Default(gpulog.DefaultDir()).String()
	d := deviceFlags(cmd)
	d.clusterFlags(cmd)
	return func(*slog.Logger) (err error) {
		if asked, err := d.listFields(os.Stdout); asked {
			return err
		}
		for _, c := range []struct {
			name string
			look func(context.Context) finding
		}{
			{"driver", d.checkDriver},
			{"library", checkLibrary},
			{"CUPTI", checkCUPTI},
			{"folder", func(context.Context) finding { return checkFolder(*dir) }},
			{"kubelet", d.checkKubelet},
			{"collector", checkCollector},
		} {
			ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
			f := c.look(ctx)
			cancel()
			if fmt.Printf("%-9s  %-6s  %s\n", c.name, f.state, text.Printable(f.what)); f.cure != "" {
				fmt.Printf("%19sTo mend: %s.\n", "", f.cure)
			}
			if f.state == "BROKEN" {
				err = exitCode(1)
			}
		}
		return err
	}
}

func checkLibrary(context.Context) finding {
	path, err := library.Path()
	if err != nil {
		return missing(err.Error(), "install gcc, or unpack a release")
	}
	return found(path)
}

// checkCUPTI looks where libgpulog would, for a program started from this shell.
func checkCUPTI(ctx context.Context) finding {
	const cure = "pip install nvidia-cuda-cupti, install the CUDA toolkit, or set GPULOG_CUPTI; PyTorch and JAX bring their own"
	if path := os.Getenv("GPULOG_CUPTI"); path != "" {
		if _, err := os.Stat(path); err != nil {
			return broken("GPULOG_CUPTI: "+err.Error(), "set it to the path of libcupti.so, or unset it")
		}
		return found(path)
	}
	packages, _ := exec.CommandContext(ctx, "python3", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").Output()
	folders := append([]string{strings.TrimSpace(string(packages)) + "/nvidia/*/lib"}, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	for _, root := range []string{os.Getenv("CUDA_HOME"), "/usr/local/cuda", "/usr"} {
		folders = append(folders, root+"/extras/CUPTI/lib64", root+"/lib64", root+"/lib", root+"/targets/*/lib", root+"/lib/*-linux-gnu")
	}
	for _, folder := range folders {
		if paths, _ := filepath.Glob(folder + "/libcupti.so.1[2-9]"); len(paths) > 0 {
			return found(paths[0])
		}
	}
	return missing("none here; only a workload that is to be timed needs it", cure)
}

func checkFolder(dir string) finding {
	const cure = "use a folder in /dev/shm, or an emptyDir volume with medium: Memory"
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) && gpulog.InMemory(filepath.Dir(dir)) {
		return found(dir + " will be made on a tmpfs")
	} else if err != nil {
		return broken(err.Error(), cure)
	}
	if !gpulog.InMemory(dir) {
		return broken(dir+" is not on a tmpfs, so kernels cannot log to it", cure)
	}
	folder, err := gpulog.OpenFolder(dir, nil)
	if errors.Is(err, gpulog.ErrHeld) {
		return found(dir + ", which an exporter is draining")
	} else if err != nil {
		return broken(err.Error(), "let this user write there")
	}
	_ = folder.Close()
	return found(dir + ", on a tmpfs")
}

func checkCollector(ctx context.Context) finding {
	var reached []string
	for _, signal := range []string{"traces", "logs", "metrics"} {
		to, err := otelbridge.Configured(signal)
		if err != nil {
			return broken(err.Error(), "correct the variable")
		} else if to.URL == nil {
			continue
		}
		conn, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(to.URL.Hostname(), cmp.Or(to.URL.Port(), to.URL.Scheme)))
		if err != nil {
			return broken(signal+": "+err.Error(), "start the collector, or correct OTEL_EXPORTER_OTLP_ENDPOINT")
		}
		_ = conn.Close()
		reached = append(reached, signal+" to "+to.URL.Host)
	}
	if reached == nil {
		return missing("no endpoint, so no spans; log lines are printed", "set OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	return found(strings.Join(reached, ", "))
}
