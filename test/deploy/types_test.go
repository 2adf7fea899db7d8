//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// types returns the type of each metric, as Prometheus's metadata has it.
func (p prometheus) types(t *testing.T) map[string]string {
	response := testkit.Must(http.Get(p.url + "/api/v1/metadata"))(t)
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Data map[string][]struct{ Type string }
	}
	testkit.Check(t, json.NewDecoder(response.Body).Decode(&answer))

	types := map[string]string{}
	for name, entries := range answer.Data {
		types[name] = entries[0].Type
	}
	return types
}

func TestDCGMsCountersAreCountersToPrometheus(t *testing.T) {
	testkit.Program(t, "prometheus")
	node := serveNode(t)

	// Prometheus asks for protobuf with native histograms, and otherwise for OpenMetrics, which cuts _total off.
	for protobuf, nativeName := range map[bool]string{
		true:  "gpu_device_energy_joules_total",
		false: "gpu_device_energy_joules",
	} {
		t.Run(fmt.Sprint("protobuf=", protobuf), func(t *testing.T) {
			t.Parallel()
			p := startPrometheus(t, protobuf, node)
			p.await(t, "the energy", "rate(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION[1m]) > 0")

			types := p.types(t)
			for name, want := range map[string]string{
				"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": "counter",
				"DCGM_FI_DEV_PCIE_REPLAY_COUNTER":      "counter",
				"DCGM_FI_DEV_GPU_TEMP":                 "gauge",
				nativeName:                             "counter",
			} {
				testkit.Equal(t, name, types[name], want)
			}
		})
	}
}
