//go:build cgo && linux

package scale

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// place is where in the fleet a shape is shown.
type place struct {
	node     string
	firstGPU int

	workload, pod    string
	run              int
	firstRank, ranks int
}

// rename returns what a label of a shape says in this place.
func (p place) rename(label, value string) string {
	if value == "" {
		return ""
	}
	switch label {
	case "workload":
		return p.workload
	case "pod":
		return p.pod
	case "communicator":
		return fmt.Sprintf("%016x", hash(p.workload, p.run, value))
	case "rank":
		rank, _ := strconv.Atoi(value) // onGPU made it
		return strconv.Itoa(p.firstRank + rank)
	case "uuid":
		gpu, _ := strconv.Atoi(strings.TrimPrefix(value, "GPU-")) // likewise
		id := fmt.Sprintf("%016x%016x", hash(p.node, p.firstGPU+gpu), hash(p.node))
		return strings.Join([]string{"GPU", id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-")
	}
	return value
}

func hash(parts ...any) uint64 { return xxhash.Sum64String(fmt.Sprintln(parts...)) }
