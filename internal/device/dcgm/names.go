// Package dcgm serves device readings under dcgm-exporter's names, as its counters files and settings ask.
package dcgm

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// fieldNames has a comment, and then a line for each of DCGM's fields with all of its spellings.
//
//go:embed fields.txt
var fieldNames string

const prefix = "DCGM_FI_"

// The fields that are made from XIDs, spelled as in fieldNames or in a counters file.
const (
	xidTotal = "DCGM_EXP_XID_ERRORS_TOTAL"
	xidCount = "DCGM_EXP_XID_ERRORS_COUNT"
	lastXID  = "DEV_XID_ERRORS"
)

// spellings maps each full name, in upper case, to all the spellings of its field.
var spellings = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	lines := strings.Split(fieldNames, "\n")[1:]
	// The fields that dcgm-exporter makes itself are not in DCGM's list.
	lines = slices.AppendSeq(lines, maps.Keys(underivedFields))
	for name := range derivedFields {
		if name != lastXID {
			lines = append(lines, name)
		}
	}
	for _, line := range lines {
		names := strings.Fields(line)
		for _, name := range names {
			all[strings.ToUpper(fullName(name))] = names
		}
	}
	return all
})

func fullName(spelling string) string {
	if strings.HasPrefix(strings.ToUpper(spelling), "DCGM_") {
		return spelling
	}
	return prefix + spelling
}

// properCase returns a name in the case that DCGM gives it. One that is not known stays as it is.
func properCase(name string) string {
	names := spellings()[strings.ToUpper(name)]
	if slices.ContainsFunc(names, func(n string) bool { return fullName(n) == name }) {
		return name
	}
	for _, spelling := range names {
		if strings.EqualFold(fullName(spelling), name) {
			return fullName(spelling)
		}
	}
	return name
}

// maxTypos is the most edits that a name can be from a known one, and count as a slip.
const maxTypos = 2

// likelyMeant returns the known name that an unknown one is probably a slip for, or "". A link's field that
// differs from a known one only in a number is taken to be newer than our list.
func likelyMeant(name string) string {
	name = strings.ToUpper(name)
	best := ""
	nearest := maxTypos + 1
	for known := range spellings() {
		if max(len(known)-len(name), len(name)-len(known)) > maxTypos {
			continue
		}
		if strings.Contains(name, "LINK") && withoutDigits(known) == withoutDigits(name) {
			return ""
		}
		distance := levenshtein.ComputeDistance(name, known)
		candidate := properCase(known)
		if distance < nearest || distance == nearest && candidate < best {
			best = candidate
			nearest = distance
		}
	}
	return best
}

func withoutDigits(s string) string { return string(slices.DeleteFunc([]rune(s), unicode.IsDigit)) }
