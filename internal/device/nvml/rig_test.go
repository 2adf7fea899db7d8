//go:build cgo && linux

package nvml_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const moreFields = `DCGM_EXP_XID_ERRORS_TOTAL, counter,
DCGM_FI_DEV_BOARD_POWER_WATTS, gauge,
`

// rig is a mock node behind the backend, a monitor, a state and both sets of names.
type rig struct {
	prometheus.Gatherer
	t    *testing.T
	said testkit.Buffer
}

func start(t *testing.T, node *fake.Node, o fake.Options) *rig {
	r := &rig{t: t}
	o.DCGM = true
	o.Counters += moreFields
	o.DCGMLabels.XIDWindow = 5 * time.Minute
	o.Log = slog.New(slog.NewTextHandler(&r.said, nil))
	r.Gatherer = fake.Monitor(t, node, o)
	return r
}

// values holds a metric's sums by some of its labels, joined with spaces.
type values = map[string]float64

func (r *rig) by(family string, labels ...string) values {
	return totals.New(testkit.Must(r.Gather())(r.t)).By(family, labels...)
}

func (r *rig) expect(family, labels string, want values) {
	r.t.Helper()
	testkit.Equal(r.t, family, r.by(family, strings.Fields(labels)...), want, cmpopts.EquateApprox(1e-9, 0))
}
