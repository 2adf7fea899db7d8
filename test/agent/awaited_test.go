package agent

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestAKillBetweenARecordAndItsCounterCountsEachLaunchOnce(t *testing.T) {
	t.Parallel()
	for when, wantUntimed := range map[string]uint64{"before": 4, "after": 2} {
		program := unit(t, nil, "killed_while_recording", when).Args
		r := e2e.Try(t, nil, append([]string{"--"}, program...)...)

		var copies, bytes, untimed uint64
		for _, w := range r.Work {
			if w.Kind == gpulog.Copy {
				copies += uint64(w.Count)
				bytes += w.Bytes
				untimed += uint64(w.UntimedLaunches())
			}
		}
		testkit.Equal(t, when+": copies", copies, 6)
		testkit.Equal(t, when+": bytes", bytes, 48)
		testkit.Equal(t, when+": untimed", untimed, wantUntimed)
	}
}
