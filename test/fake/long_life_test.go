package fake

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestContextsThatHaveEndedLeaveNothingBehind(t *testing.T) {
	parallelOnFakes(t)
	r := scenario{name: "thirty_contexts"}.light(t)
	testkit.Equal(t, "launches", r.launches(), counts{"spin": 30})
	mostlyTimed(t, r, "spin", 30)
	r.estimated(t, "spin", 30*3*time.Millisecond, 0.2)
	if !*onGPU {
		testkit.Equal(t, "kilobytes of gates", r.reports["gates after all"], r.reports["gates after one"])
	}
}

func TestACaptureThatFailsIsOver(t *testing.T) {
	t.Parallel()
	testkit.Equal(t, "launches", scenario{name: "failed_capture"}.light(t).launches(), counts{"empty": 10})
}

func TestAStreamOfAnUnknownContextTurnsTheTimersExact(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "stream_of_unknown_context"}.in("light").run(t)
	r.saidOnce(t, "exact timers")
	testkit.Equal(t, "launches", r.launches(), counts{"empty": 9})
	testkit.Equal(t, "lost records", r.Lost(), 1)
}
