package pods

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/facts"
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
	// From Slurm 26.05 on, a job's cgroup is named after its SLUID, which is a second id of the job's.
	sluidInCgroup = regexp.MustCompile(`(?m)slurmstepd[^/\n]*\.scope/(s[0-9A-Z]{13})(?:/|$)`)
)

// Owner returns as much as can be seen of a process. It may have ended, or be another user's.
func (h Host) Owner(pid int) Owner {
	process := gpulog.Process{Facts: facts.OfProcess(h.Proc, pid)}
	owner := Owner{Workload: text.Label(process.Workload())}

	cgroup, _ := os.ReadFile(filepath.Join(h.Proc, strconv.Itoa(pid), "cgroup"))
	owner.Job = slurmJob(string(cgroup), process.Facts["SLURM_JOB_ID"])
	if groups := podInCgroup.FindStringSubmatch(string(cgroup)); groups != nil {
		uid := strings.ReplaceAll(groups[1], "_", "-") // systemd's cgroups have underscores
		owner.Namespace, owner.Pod = h.podWithUID(uid)
	}
	return owner
}

// slurmJob returns the id of the job that has a cgroup, or "". The id in a process's environment counts only inside a
// job's cgroup, since any process can have inherited it. If it cannot be read, the SLUID still tells jobs apart.
func slurmJob(cgroup, idInEnvironment string) string {
	if groups := jobInCgroup.FindStringSubmatch(cgroup); groups != nil {
		return groups[1]
	}
	groups := sluidInCgroup.FindStringSubmatch(cgroup)
	if groups == nil {
		return ""
	}
	if id, err := strconv.ParseUint(idInEnvironment, 10, 32); err == nil {
		return strconv.FormatUint(id, 10)
	}
	return groups[1]
}

// Name returns what the kernel calls a process, or "" if there is none with that pid.
func (h Host) Name(pid int) string {
	name, _ := os.ReadFile(filepath.Join(h.Proc, strconv.Itoa(pid), "comm"))
	return strings.TrimSuffix(string(name), "\n")
}

func (h Host) podWithUID(uid string) (namespace, name string) {
	folders, _ := filepath.Glob(filepath.Join(h.PodLogs, "*_*_"+uid))
	if len(folders) == 0 {
		return "", ""
	}
	parts := strings.Split(filepath.Base(folders[len(folders)-1]), "_")
	return text.Label(parts[0]), text.Label(parts[1])
}
