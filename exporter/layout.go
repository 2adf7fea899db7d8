package exporter

import (
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// layout is a table's declaration, and its descriptors. Exporters share them, since a summary has one
// exporter for each rank.
type layout struct {
	catalog.Table
	families []*metric.Family // by column
}

func newLayout(declared catalog.Table) *layout {
	return &layout{Table: declared, families: declared.Families()}
}

var layouts = sync.OnceValue(func() (all [len(catalog.Tables)]*layout) {
	for id, declared := range catalog.Tables {
		all[id] = newLayout(declared)
	}
	return all
})

func layoutOf(id catalog.ID, o Options) *layout {
	if id != catalog.Kernels || !o.KernelsByDevice {
		return layouts()[id]
	}
	declared := catalog.Tables[id]
	declared.Labels = []string{"uuid", "kernel"}
	return newLayout(declared)
}
