package dump

import (
	"cmp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// reservedKeys are the members that the JSON format writes itself.
var reservedKeys = []string{"kind", "time", "name", "duration_ns", "workload", "rank"}

// describeOtherKinds shows the kinds that have no describer, with the fields of their structs.
func describeOtherKinds(b *gpulog.Batch, e *entry, write func(*entry)) {
	for kind := range b.Kinds() {
		if isKnown(kind) {
			continue
		}
		for record := range b.Records(kind) {
			e.setRecord(record)
			write(e)
		}
	}
}

func isKnown(kind string) bool {
	return slices.ContainsFunc(knownKinds, func(known knownKind) bool { return known.name == kind })
}

func (e *entry) setRecord(r gpulog.Record) {
	name := cmp.Or(r.Name, r.Kind) // a timeline needs one
	e.reset(r.Kind, text.Printable(name), r.Time)
	for _, f := range r.Fields {
		key := f.Key
		if slices.Contains(reservedKeys, key) {
			key = r.Kind + "_" + key
		}

		value := f.Value
		if s, ok := value.(string); ok {
			value = text.Printable(s)
		}
		e.add(key, value)
	}
	e.addLine(r.Stack)
}
