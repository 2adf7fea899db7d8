//go:build cgo && linux

package nvml

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

func TestEachRowIsServedUnderOneName(t *testing.T) {
	seen := map[string]bool{}
	for _, row := range readings() {
		if family, _ := device.MetricOf(row.name); family == nil && len(row.dcgm) == 0 {
			t.Errorf("%s has neither a metric in package device nor a name in DCGM", row.name)
		}
		if row.unit.scale == 0 || row.from.read == nil {
			t.Errorf("%s lacks its unit or its source", row.name)
		}
		if seen[row.name] {
			t.Errorf("two rows are called %s", row.name)
		}
		seen[row.name] = true

		for name := range row.dcgm {
			if other := DCGMFields()[name].Reading; other != row.name {
				t.Errorf("both %s and %s are DCGM's %s", row.name, other, name)
			}
		}
	}
}
