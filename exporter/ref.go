package exporter

// rowRef finds a row again without a lookup, which is what keeps a record cheap.
type rowRef struct {
	row    *row // in use for as long as it is touched
	labels []string

	// With more names in use than a table has candidates, they would evict one another with every record. So an
	// evicted row returns only when it has missed more weight than any had at its eviction. Until then its records
	// are unnamed.
	missed      float64
	missedAfter int // so many scrapes, since each starts the weights afresh
	unnamed     *rowRef
}

// noRow is the row of a reference that has not been used. Nothing writes to it.
var noRow = &row{state: gone}

func newRef(labels []string) rowRef { return rowRef{row: noRow, labels: labels} }

// in returns the row for a record of some weight. The table must be the same in every call.
func (ref *rowRef) in(t *table, weight float64) *row {
	if !ref.row.touched {
		return ref.find(t, weight)
	}
	ref.row.weight += weight
	return ref.row
}

// find is the slow path of in: once after each scrape, and while the row is evicted.
func (ref *rowRef) find(t *table, weight float64) *row {
	switch {
	case ref.row.state == evicted:
		return ref.findEvicted(t, weight)
	case ref.row.state.takesRecords():
		ref.row.touched = true
		ref.row.weight += weight
	default:
		ref.row = t.row(weight, ref.labels)
	}
	return ref.row
}

func (ref *rowRef) findEvicted(t *table, weight float64) *row {
	if ref.missedAfter != t.scrapes {
		ref.missedAfter = t.scrapes
		ref.missed = 0
	}
	if ref.missed+weight <= t.evictedAt {
		ref.missed += weight
		return ref.unnamedRow(t, weight)
	}

	ref.row = t.row(weight, ref.labels)
	ref.row.headStart += ref.missed // or it would be among the next to go, and return as soon
	ref.missed = 0
	return ref.row
}

func (ref *rowRef) unnamedRow(t *table, weight float64) *row {
	if ref.unnamed == nil {
		ref.unnamed = new(newRef(t.otherLabels(ref.labels)))
	}
	return ref.unnamed.in(t, weight)
}
