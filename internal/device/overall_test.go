package device

import (
	"bytes"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestOverallSumsUpARun(t *testing.T) {
	const memory, power, problem = "memory_used_bytes", "power_watts", HealthProblem + "/xid_94"
	busy := gpuWith(Values{Up: 1, power: 500, memory: 9, Health: float64(RestartJob), "fan_speed_ratio": 1})
	busy.Instances = []Part{{UUID: "MIG-a", Values: Values{memory: 100, problem: float64(RestartJob)}}}
	recording := record(t, func(e *encoder) {
		e.round(busy, time.Unix(1, 0))
		e.round(gpuWith(Values{Up: 0}), time.Unix(2, 0))
		e.round(gpuWith(Values{Up: 1, power: 100, memory: 1, Health: 0}), time.Unix(3, 0))
	})

	overall := &Overall{}
	testkit.Check(t, gpulog.Read(bytes.NewReader(recording), overall))
	gpus := overall.GPUs()
	testkit.Equal(t, "GPUs", len(gpus), 1)
	testkit.Equal(t, "readings", gpus[0].Values, Values{Up: 0, power: 300, memory: 9, Health: 20, problem: 20})
}
