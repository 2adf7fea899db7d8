//go:build cgo && linux

package dcgm

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Defaults is a counters file with dcgm-exporter's default fields.
//
//go:embed defaults.csv
var Defaults string

// Field is a row of a counters file that can be served.
type Field struct {
	Name, Type, Help string
	source           string // its spelling in package device, or one of our own constants
	reading          int    // in device.Readings, or -1
	factor           float64
}

// Set is what a counters file asks for.
type Set struct {
	Fields  []Field
	Skipped []string // that NVML cannot supply
}

var types = map[string]dto.MetricType{
	"gauge": metric.Gauge, "counter": metric.Counter, "untyped": metric.Untyped,
	"histogram": metric.Untyped, "summary": metric.Untyped, "label": metric.Untyped,
}

// A row is split by hand, since help texts hold commas and quotes that no CSV reader accepts together.
var (
	row     = regexp.MustCompile(`^"?\s*([^,;\t"]*?)\s*"?\s*(?:[,;\t]\s*"?\s*([^,;\t"]*?)\s*"?\s*(?:[,;\t](.*))?)?$`)
	name    = regexp.MustCompile(`^(?i)dcgm_\w+$`)
	mention = regexp.MustCompile(`(?i)dcgm_|gauge|counter\b`)
)

const maxFile = 4 << 20

// Parse reads a counters file. Its errors have their lines.
func Parse(r io.Reader) (set Set, err error) {
	content, err := io.ReadAll(io.LimitReader(text.UnixLines(text.Reader(r)), maxFile+1))
	if err != nil || len(content) > maxFile {
		return set, cmp.Or(err, errors.New("it is larger than 4 MiB, so it is not a counters file"))
	}
	lines := bufio.NewScanner(bytes.NewReader(content))
	lines.Buffer(nil, maxFile+1)
	var errs []error
	seen := map[string]bool{}
	for n := 1; lines.Scan() && len(errs) < 20; n++ {
		line := strings.Trim(lines.Text(), " \t,;\u00a0")
		if strings.Trim(line, `",;`) == "" || strings.HasPrefix(strings.TrimLeft(line, `" `), "#") {
			continue
		}
		cells := row.FindStringSubmatch(line)
		if cells == nil || !name.MatchString(cells[1]) {
			if len(seen) > 0 || cells != nil && isType(cells[2]) || mention.MatchString(line) && strings.Contains(line, "_") { // else a title or a header
				errs = append(errs, fmt.Errorf("line %d: %.60q is not \"field, type, help\"", n, line))
			}
		} else if !seen[strings.ToUpper(cells[1])] {
			seen[strings.ToUpper(cells[1])] = true
			if err := set.add(cells[1], strings.ToLower(cells[2]), cells[3]); err != nil {
				errs = append(errs, fmt.Errorf("line %d: %w", n, err))
			}
		}
	}
	if len(errs) == 0 && len(seen) == 0 {
		errs = append(errs, errors.New("it names no field: each row is \"field, type, help\", such as \"DCGM_FI_DEV_GPU_TEMP, gauge, Temperature\""))
	}
	set.settleUtilization()
	return set, errors.Join(errs...)
}

func isType(s string) bool { _, ok := types[strings.ToLower(s)]; return ok }

func (s *Set) add(name, kind, help string) error {
	if !isType(kind) {
		return fmt.Errorf("%s has the type %q: use gauge, counter or label", name, kind)
	}
	names := spellings()[strings.ToUpper(name)]
	if names == nil {
		if other := likely(name); other != "" {
			return fmt.Errorf("%s is not a field: did you mean %s?", name, other) //nolint:revive,staticcheck // a question reads best
		}
	}
	if !slices.ContainsFunc(names, func(n string) bool { return fullName(n) == name }) {
		if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(fullName(n), name) }); i >= 0 {
			name = fullName(names[i])
		}
	}
	if help = strings.TrimSpace(help); len(help) > 1 && help[0] == '"' && help[len(help)-1] == '"' {
		help = strings.TrimSpace(strings.ReplaceAll(help[1:len(help)-1], `""`, `"`))
	}
	f := Field{Name: name, Type: kind, Help: text.Printable(help), reading: -1}
	for _, spelling := range names {
		if device.Texts[spelling] != nil || slices.Contains([]string{xidTotal, xidCount, lastXID}, spelling) {
			f.source = spelling
		}
		for i, r := range device.Readings {
			if at := slices.IndexFunc(r.DCGM, func(a device.Alias) bool { return a.Field == spelling }); at >= 0 {
				f.source, f.reading, f.factor = spelling, i, r.DCGM[at].Factor
			}
		}
	}
	if f.source == "" || kind != "label" && device.Texts[f.source] != nil {
		s.Skipped = append(s.Skipped, name)
	} else {
		s.Fields = append(s.Fields, f)
	}
	return nil
}

// settleUtilization handles the one name whose unit DCGM has changed. It ran to 100 in DCGM 4.6,
// and runs to 1 in the releases that have fields in hertz, bytes and joules.
func (s *Set) settleUtilization() {
	later := regexp.MustCompile(`^DEV_(.*_HERTZ|FB_.*_BYTES|.*_JOULES_TOTAL|(MEMORY|ENC|DEC)_UTIL_RATIO)$`)
	i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.source == "DEV_GPU_UTIL_RATIO" })
	if i >= 0 && !slices.ContainsFunc(s.Fields, func(f Field) bool { return later.MatchString(f.source) }) {
		s.Fields[i].factor = 100
	}
}

// Needs reports whether the set serves a reading.
func (s Set) Needs(r *device.Reading) bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.reading >= 0 && device.Readings[f.reading] == r })
}
