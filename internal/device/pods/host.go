package pods

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Host says where to look processes up.
type Host struct {
	Proc    string // /proc, in the PID namespace that NVML reports
	PodLogs string // /var/log/pods, whose folders are named namespace_pod_uid
}

// Owner is who runs a process. Its text is fit for labels.
type Owner struct{ Workload, Namespace, Pod, Job string }

var (
	podInCgroup = regexp.MustCompile(`pod([0-9a-f]{8}[-_][-_0-9a-f]{27}|[0-9a-f]{32})`)
	jobInCgroup = regexp.MustCompile(`slurm.*/job_(\d+)`)
)

// Owner returns as much as can be seen of a process.
func (h Host) Owner(pid int) (o Owner) {
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(h.Proc, strconv.Itoa(pid), name)) // it may have ended, or be another user's
		return string(content)
	}
	process := gpulog.Process{Facts: gpulog.CommandFacts(strings.Split(read("cmdline"), "\x00"), strings.Split(read("environ"), "\x00"))}
	o.Workload = text.Label(process.Workload())
	cgroup := read("cgroup")
	if m := jobInCgroup.FindStringSubmatch(cgroup); m != nil {
		o.Job = m[1]
	}
	if m := podInCgroup.FindStringSubmatch(cgroup); m != nil {
		folders, _ := filepath.Glob(filepath.Join(h.PodLogs, "*_*_"+strings.ReplaceAll(m[1], "_", "-")))
		for _, folder := range folders {
			parts := strings.Split(filepath.Base(folder), "_")
			o.Namespace, o.Pod = text.Label(parts[0]), text.Label(parts[1])
		}
	}
	return o
}
