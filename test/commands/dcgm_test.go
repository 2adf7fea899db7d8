package commands

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestFlagsOfDCGMExporterThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		flag string
		code int
		says string
	}{
		{"-m=default:metrics", 1, "mount the ConfigMap"},
		{"--config-file=config.yaml", 1, "give its settings as flags"},
		{"-container-labels", 1, "no container runtime is asked"},
		{"--kubernetes-pod-label-allowlist-regex=^app$,(", 1, "missing closing )"},
		{"--clock-events-count-window-size=4000000000", 1, "at most 100000 intervals"},
		{"-d=i:0", 2, "cannot choose among MIG instances"},
		{"-k=maybe", 2, "maybe"},
	} {
		fails(t, c.code, c.says, "--no-drain", "-a", testkit.Address(t), c.flag)
	}
}

func TestTheArgumentsOfRunsCommandAreNotRespelled(t *testing.T) {
	shown := output(t, "-debug=0", "run", "--quiet", "--no-device", "echo", "-f=x", "-k=false", "-debug", "-v")
	testkit.Contains(t, shown, "-f=x -k=false -debug -v\n")
}
