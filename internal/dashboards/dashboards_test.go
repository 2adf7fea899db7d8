package dashboards

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestChartHasTheCurrentDashboards(t *testing.T) {
	for _, b := range All() {
		testkit.Golden(t, testkit.Path("helm", "gpu-exporter", "dashboards", b.Name+".json"), string(testkit.Must(b.JSON())(t))+"\n")
	}
}
