// Package names bounds the names that a file adds to its process's dictionary.
package names

import (
	"errors"
	"fmt"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// Max is the most names in a dictionary.
	Max = gpulog.MaxNames - 1

	maxLength = 16 << 10 // as in a log file
	maxMiB    = 16
)

// ErrTooMany marks a file that was read whole, but with some of its records under [gpulog.Other].
var ErrTooMany = errors.New("the rest count as " + gpulog.Other)

// Table holds the names of one sort, such as those of kernels.
type Table struct {
	process *gpulog.Process
	sort    string
	max     int

	ids     map[string]uint32
	bytes   int
	refused bool
}

// NewTable returns a table that adds at most limit names to a process.
func NewTable(p *gpulog.Process, sort string, limit int) *Table {
	return &Table{process: p, sort: sort, max: limit, ids: map[string]uint32{}}
}

// Find returns the id of a name that the table has, and otherwise 0. It allocates nothing.
func (t *Table) Find(name []byte) uint32 { return t.ids[string(name)] }

// ID returns a name's id, or that of [gpulog.Other] if the name is new and there is no room.
func (t *Table) ID(name string) uint32 {
	name = name[:min(len(name), maxLength)]
	id, known := t.ids[name]
	if known {
		return id
	}

	if len(t.ids) < t.max && t.bytes+len(name) <= maxMiB<<20 {
		id = t.process.Intern(name)
	}
	if id == 0 {
		t.refused = true
		return 0
	}
	if name != "" {
		name = t.process.Name(id) // the dictionary's own copy
	}
	t.ids[name] = id
	t.bytes += len(name)
	return id
}

// Err returns an error that wraps [ErrTooMany] if a name found no room.
func (t *Table) Err() error {
	if !t.refused {
		return nil
	}
	return fmt.Errorf("the names of %s are over the limit of %d, or of %d MiB: %w", t.sort, t.max, maxMiB, ErrTooMany)
}
