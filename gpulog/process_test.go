package gpulog_test

import (
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestNamingAProcess(t *testing.T) {
	for want, facts := range map[string]gpulog.Facts{
		"chosen":   {"GPULOG_WORKLOAD": "chosen", "OTEL_SERVICE_NAME": "service", "program": "solver"},
		"service":  {"OTEL_SERVICE_NAME": "service", "module": "vllm.api"},
		"vllm.api": {"program": "python", "module": "vllm.api"},
		"train.py": {"program": "/usr/bin/python3", "script": "src/train.py"},
		"solver":   {"program": "./solver"},
		"unknown":  {},
	} {
		testkit.Equal(t, "workload", gpulog.NewProcess(facts).Workload(), want)
	}
}

func TestTheInnermostLauncherGivesTheRank(t *testing.T) {
	p := gpulog.NewProcess(gpulog.Facts{"SLURM_PROCID": "1", "RANK": "9"})
	testkit.Equal(t, "rank", p.Rank(), "9")
}

func TestTorchrunsDefaultIsNoJob(t *testing.T) {
	for want, facts := range map[string]gpulog.Facts{
		"":    {"TORCHELASTIC_RUN_ID": "none"},
		"run": {"TORCHELASTIC_RUN_ID": "run"},
		"42":  {"TORCHELASTIC_RUN_ID": "none", "SLURM_JOB_ID": "42"},
	} {
		testkit.Equal(t, "job", gpulog.NewProcess(facts).Job(), want)
	}
}

func TestNamesPastTheCapAreOther(t *testing.T) {
	p := newProcess()
	for id := uint32(1); id < gpulog.MaxNames; id++ {
		if got := p.Intern(strconv.Itoa(int(id))); got != id {
			t.Fatalf("name %d got the id %d", id, got)
		}
	}
	testkit.Equal(t, "a new name", p.Name(p.Intern("new")), gpulog.Other)
	testkit.Equal(t, "a known name", p.Name(p.Intern("7")), "7")
}
