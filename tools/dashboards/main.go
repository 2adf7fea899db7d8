// Dashboards writes the chart's Grafana dashboards. From the repository's root:
//
//	go run -C tools/dashboards .
//
// It is a module of its own, so that the exporter does not depend on Grafana's SDK.
// The tests in test/deploy run each query of the written files on a real Prometheus.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// chartFolder is relative to this module.
const chartFolder = "../../helm/gpu-exporter/dashboards"

var dashboards = []Dashboard{fleet(), gpu(), workload(), health()}

func main() {
	if err := writeAll(chartFolder); err != nil {
		log.Fatal(err)
	}
}

func writeAll(folder string) error {
	for _, d := range dashboards {
		content, err := d.JSON()
		if err != nil {
			return fmt.Errorf("building %s: %w", d.Name, err)
		}
		if err := os.WriteFile(filepath.Join(folder, d.Name+".json"), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
