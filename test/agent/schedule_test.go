package agent

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestReadingSamplesFavoursNoLaunch(t *testing.T) {
	t.Parallel()
	testkit.Equal(t, "its output", testkit.Output(t, unit(t, nil, "reading_samples_favours_no_launch")), "passed\n")
}
