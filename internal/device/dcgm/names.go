//go:build cgo && linux

// Package dcgm serves device readings under dcgm-exporter's names, as its counters files ask.
package dcgm

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

//go:embed fields.txt
var fieldNames string

// exporterFields are made by dcgm-exporter itself, and are not DCGM's.
var exporterFields = []string{
	xidTotal, xidCount, "DCGM_EXP_CLOCK_EVENTS_COUNT", "DCGM_EXP_CLOCK_EVENTS_TOTAL", "DCGM_EXP_GPU_HEALTH_STATUS", "DCGM_EXP_P2P_STATUS",
}

const (
	prefix   = "DCGM_FI_"
	xidTotal = "DCGM_EXP_XID_ERRORS_TOTAL"
	xidCount = "DCGM_EXP_XID_ERRORS_COUNT"
	lastXID  = "DEV_XID_ERRORS"
)

// spellings maps each name, in upper case, to all the names of its field.
var spellings = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	lines := strings.Split(fieldNames, "\n")[1:]
	for _, line := range append(lines, exporterFields...) {
		names := strings.Fields(line)
		for _, name := range names {
			all[strings.ToUpper(fullName(name))] = names
		}
	}
	return all
})

func fullName(name string) string {
	if strings.HasPrefix(strings.ToUpper(name), "DCGM_") {
		return name
	}
	return prefix + name
}

// likely returns the known name that an unknown one is probably a slip for, or "". Fields that
// differ only in a number, such as a link's, are taken to be newer than our list.
func likely(name string) (best string) {
	digitless := func(s string) string {
		return string(slices.DeleteFunc([]rune(s), func(r rune) bool { return r >= '0' && r <= '9' }))
	}
	name, nearest := strings.ToUpper(name), 3
	for known, names := range spellings() {
		if max(len(known)-len(name), len(name)-len(known)) > 2 {
			continue
		}
		if digitless(known) == digitless(name) && strings.Contains(name, "LINK") {
			return ""
		}
		spelled := fullName(names[slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(fullName(n), known) })])
		if d := levenshtein.ComputeDistance(name, known); d < nearest || d == nearest && spelled < best {
			best, nearest = spelled, d
		}
	}
	return best
}
