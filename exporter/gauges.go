package exporter

import "github.com/gpuexporter/gpu-exporter/internal/catalog"

// lastValue is the latest value of one of a process's gauges. The process keeps it, and not a row, because it holds
// for as long as the process runs, and no longer.
type lastValue struct {
	value   float64
	setAt   uint64 // by Exporter.tick; 0 if it has never been set
	updates uint64 // since it was last put in a row
}

// lastValueBytes is about what one takes, with its entry in a map. Its name is that of its site.
const lastValueBytes = 72

// setAt is a value that a row of gauges keeps past its column: that of the lastValue which it has.
const setAt = catalog.Value + 1

func (p *process) lastValue(name string) *lastValue {
	if p.gauges[name] == nil {
		p.gauges[name] = &lastValue{}
		p.gaugeMemory.Force(lastValueBytes)
	}
	return p.gauges[name]
}

func (p *process) setLastValue(last *lastValue, value float64) {
	last.value = value
	last.setAt = p.tick()
	last.updates++
}

// putIn sets a row to the value, unless another process has set it later.
func (last *lastValue) putIn(t *table, labels []string) {
	if last.setAt == 0 {
		return
	}
	r := t.row(float64(last.updates), labels)
	last.updates = 0
	if float64(last.setAt) > r.values[setAt] {
		r.values[setAt] = float64(last.setAt)
		r.set(catalog.Value, last.value)
	}
}

// showLastValues makes the table of gauges hold those of the running processes.
func (e *Exporter) showLastValues() {
	t := e.tables[catalog.LogGauges]
	t.emptyRows()
	for _, p := range e.processes {
		for name, last := range p.gauges {
			last.putIn(t, p.labels(name))
		}
	}
	t.removeEmptyRows()
}

// emptyRows readies a table of gauges to be filled afresh.
func (t *table) emptyRows() {
	for _, r := range t.rows {
		clear(r.values[:])
		r.present = 0
	}
}

func (t *table) removeEmptyRows() {
	for _, r := range t.rows {
		if r.present == 0 {
			t.remove(r)
		}
	}
	t.sweep()
}

// keepLastValues leaves the gauges of a process that ends to the totals.
func (p *process) keepLastValues() {
	h := p.tables[catalog.LogGauges].history
	for name, last := range p.gauges {
		last.putIn(h.table, h.named(p.labels(name)))
	}
	p.gaugeMemory.Close()
}
