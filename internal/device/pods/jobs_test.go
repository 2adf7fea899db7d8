package pods

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheSlurmProlog(t *testing.T) {
	for name, c := range map[string]struct {
		variables []string
		mig       bool // the node has instances
		want      []string
	}{
		"whole GPUs": {variables: []string{"SLURM_JOB_GPUS=1,3", "CUDA_VISIBLE_DEVICES=1,3"}, want: []string{"1", "3"}},
		"under MIG, where Slurm's own numbers count instances": {
			variables: []string{"SLURM_JOB_GPUS=1,9", "CUDA_VISIBLE_DEVICES=MIG-a,MIG-b"}, want: []string{"MIG-a", "MIG-b"},
			mig: true,
		},
		"a whole GPU beside instances, whose number is not NVML's": {
			variables: []string{"CUDA_VISIBLE_DEVICES=MIG-a,3"}, want: []string{"MIG-a", "slurm-3"}, mig: true,
		},
		"with CUDA's variable turned off": {variables: []string{"SLURM_JOB_GPUS=2"}, want: []string{"2"}},
		"a job with no GPU":               {},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			capabilities := t.TempDir()
			testkit.Check(t, os.MkdirAll(capabilities+"/gpu0/mig", 0o755))
			if c.mig {
				testkit.Check(t, os.MkdirAll(capabilities+"/gpu1/mig/gi7", 0o755))
			}
			runAs := func(role string) []Allocation {
				env := []string{"GPU_JOBS_DIR=" + dir, "SLURM_JOB_ID=7", "SLURM_SCRIPT_CONTEXT=" + role}
				env = append(env, "SLURM_JOB_GPUS=", "CUDA_VISIBLE_DEVICES=", "GPU_CAPABILITIES_DIR="+capabilities)
				prolog := testkit.Path("deploy", "examples", "slurm-prolog")
				testkit.Output(t, testkit.Command(append(env, c.variables...), "bash", prolog))
				return testkit.Must(Jobs(dir).List(t.Context()))(t)
			}

			var want []Allocation
			for _, id := range c.want {
				want = append(want, Allocation{Device: id, User: User{Job: "7"}})
			}
			testkit.Equal(t, "after the prolog", runAs("prolog_slurmd"), want, cmpopts.EquateEmpty())
			testkit.Equal(t, "after the epilog", len(runAs("epilog_slurmd")), 0)
		})
	}
}
