package dcgm

import (
	"fmt"
	"io"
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

	spelling string     // by which package nvml knows it, or one of the fields made from XIDs
	source   nvml.Field // zero for those
}

// Set is what a counters file asks for.
type Set struct {
	Fields  []Field
	Skipped []string // that NVML cannot supply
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
	for _, spelling := range names {
		source, supplied := nvml.DCGMFields()[spelling]
		if supplied || slices.Contains([]string{xidTotal, xidCount, lastXID}, spelling) {
			f.spelling = spelling
			f.source = source
		}
	}

	textAsNumber := f.source.Fact != "" && f.Type != labelType
	if f.spelling == "" || textAsNumber {
		s.Skipped = append(s.Skipped, f.Name)
	} else {
		s.Fields = append(s.Fields, f)
	}
	return nil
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

// Needs reports whether the set serves a reading.
func (s Set) Needs(reading string) bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.source.Reading == reading })
}

// List writes what would be served, and what would not.
func (s Set) List(out io.Writer) error {
	var list strings.Builder
	for _, f := range s.Fields {
		fmt.Fprintf(&list, "served   %-7s  %s\n", f.Type, f.Name)
	}
	for _, name := range s.Skipped {
		fmt.Fprintf(&list, "skipped  %-7s  %s\n", "", name)
	}
	fmt.Fprintf(&list, "%d fields would be served where the GPU has them; NVML cannot supply %d.\n",
		len(s.Fields), len(s.Skipped))
	_, err := io.WriteString(out, list.String())
	return err
}
