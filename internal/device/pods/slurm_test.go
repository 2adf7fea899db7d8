package pods

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheJobOfAProcess(t *testing.T) {
	const bySLUID = "0::/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0\n"
	for name, c := range map[string]struct{ cgroup, id, want string }{
		"cgroup v1":              {cgroup: "4:memory:/slurm/uid_1000/job_77/step_0\n", id: "5", want: "77"},
		"cgroup v2":              {cgroup: "0::/system.slice/slurmstepd.scope/job_77/step_0\n", id: "5", want: "77"},
		"Slurm 26.05":            {cgroup: bySLUID, id: "77", want: "77"},
		"one of several slurmds": {cgroup: "0::/system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00\n", id: "77", want: "77"},
		"a hidden environment":   {cgroup: bySLUID, want: "s5K1KKYAYG5D00"},
		"an id that is text":     {cgroup: bySLUID, id: "7\n7", want: "s5K1KKYAYG5D00"},
		"Slurm's own processes":  {cgroup: "0::/system.slice/slurmstepd.scope/system\n", id: "77"},
		"a shell under salloc":   {cgroup: "0::/user.slice/user-1000.slice/session-3.scope\n", id: "77"},
	} {
		h := Host{Proc: t.TempDir()}
		dir := filepath.Join(h.Proc, "10")
		testkit.Check(t, os.Mkdir(dir, 0o755))
		testkit.Check(t, os.WriteFile(dir+"/cgroup", []byte(c.cgroup), 0o644))
		if c.id != "" {
			testkit.Check(t, os.WriteFile(dir+"/environ", []byte("SLURM_JOB_ID="+c.id+"\x00"), 0o644))
		}
		testkit.Equal(t, name, h.Owner(10).Job, c.want)
	}
}
