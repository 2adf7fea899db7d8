package dcgm

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Field is a row of a counters file that can be served.
type Field struct {
	Name, Type, Help string

	spelling string     // by which package nvml knows it, or one of derivedFields
	source   nvml.Field // of those, only the reading that they need
}

// Set is what a counters file asks for.
type Set struct {
	Fields  []Field
	Skipped []string // the names of the others
}

// labelType is the type of a field that is a label on all the others.
const labelType = "label"

var types = map[string]dto.MetricType{
	"gauge":     metric.Gauge,
	"counter":   metric.Counter,
	"untyped":   metric.Untyped,
	"histogram": metric.Untyped,
	"summary":   metric.Untyped,
	labelType:   metric.Untyped,
}

func isType(s string) bool {
	_, known := types[strings.ToLower(s)]
	return known
}

// add puts a row among the fields, or among those that are skipped.
func (s *Set) add(f Field) error {
	if !isType(f.Type) {
		return fmt.Errorf("%s has the type %q: use gauge, counter or label", f.Name, f.Type)
	}
	names := spellings()[strings.ToUpper(f.Name)]
	if names == nil {
		if meant := likelyMeant(f.Name); meant != "" {
			return fmt.Errorf("%s is not a field: did you mean %s?", f.Name, meant)
		}
	}

	f.Name = properCase(f.Name)
	f.spelling, f.source = sourceOf(names)
	isLabel := f.Type == labelType
	if isLabel && f.source.Fact != "" { // its text is exact
		f.source.Reading = ""
	}

	isOnlyText := f.source.Fact != "" && f.source.Reading == ""
	if f.spelling == "" || isOnlyText && !isLabel {
		s.Skipped = append(s.Skipped, f.Name)
	} else {
		s.Fields = append(s.Fields, f)
	}
	return nil
}

// sourceOf returns the one of a field's spellings by which it is served, or "".
func sourceOf(names []string) (spelling string, source nvml.Field) {
	for _, spelling := range names {
		if source, read := nvml.DCGMFields()[spelling]; read {
			return spelling, source
		}
		if reading, derived := derivedFields[spelling]; derived {
			return spelling, nvml.Field{Reading: reading}
		}
	}
	return "", nvml.Field{}
}

// inBaseUnits matches the fields that came with DCGM's move to base units, after release 4.6.
var inBaseUnits = regexp.MustCompile(`^DEV_(.*_HERTZ|FB_.*_BYTES|.*_JOULES_TOTAL|(MEMORY|ENC|DEC)_UTIL_RATIO)$`)

// chooseUtilizationUnit handles the one name whose unit DCGM has changed. It ran to 100 in DCGM 4.6,
// and runs to 1 in later releases, so the file's other fields decide.
func (s *Set) chooseUtilizationUnit() {
	i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.spelling == "DEV_GPU_UTIL_RATIO" })
	laterRelease := slices.ContainsFunc(s.Fields, func(f Field) bool { return inBaseUnits.MatchString(f.spelling) })
	if i >= 0 && !laterRelease {
		s.Fields[i].source.Factor = 100
	}
}

// Needs reports whether the set serves a reading or a fact.
func (s Set) Needs(name string) bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.source.Reading == name || f.source.Fact == name })
}

// WarnOfSkipped logs the fields that are not served, in one line for each reason.
func (s Set) WarnOfSkipped(log *slog.Logger) {
	byReason := map[string][]string{}
	for _, name := range s.Skipped {
		reason := whySkipped(name)
		byReason[reason] = append(byReason[reason], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		log.Warn("Skipping fields of the counters file", "reason", reason, "fields", strings.Join(byReason[reason], " "))
	}
}

// List writes what would be served, and what would not and why.
func (s Set) List(out io.Writer) error {
	var list strings.Builder
	for _, f := range s.Fields {
		fmt.Fprintf(&list, "served   %-7s  %s\n", f.Type, f.Name)
	}
	for _, name := range s.Skipped {
		fmt.Fprintf(&list, "skipped  %-7s  %s: %s\n", "", name, whySkipped(name))
	}
	fmt.Fprintf(&list, "%d fields would be served where the GPU has them, and %d skipped.\n",
		len(s.Fields), len(s.Skipped))
	_, err := io.WriteString(out, list.String())
	return err
}
