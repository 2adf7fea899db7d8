package gpulog

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Site is a place in a program that logs.
type Site struct {
	ID     uint64
	File   string
	Format string // printf's for a Line, and otherwise the name of the value
	Line   uint32
	Level  Level
	Kind   SiteKind
	Fields []Field
}

// Label names the site in a way that survives a shift of line numbers.
func (s *Site) Label() string { return path.Base(s.File) + ": " + strings.TrimRight(s.Format, "\n") }

// Level is the severity of a site.
type Level uint8

// The levels. Off is only a threshold.
const (
	Debug Level = iota
	Info
	Warn
	Error
	Off
)

func (l Level) String() string { return codeName(l, "debug", "info", "warn", "error", "off") }

// ParseLevel returns the level with the given name, in any letter case.
func ParseLevel(name string) (Level, error) {
	for level := Debug; level <= Off; level++ {
		if strings.EqualFold(name, level.String()) {
			return level, nil
		}
	}
	return 0, fmt.Errorf("unknown level %q: use debug, info, warn, error or off", name)
}

// SiteKind says what a site's records are for.
type SiteKind uint8

// The kinds of site. Those from Value to Timer have one number as their only field.
const (
	Line SiteKind = iota
	Value
	Counter
	Gauge
	Timer // nanoseconds
	Probe // an event for package tracegen
)

func (k SiteKind) String() string {
	return codeName(k, "line", "value", "counter", "gauge", "timer", "probe")
}

// Numeric reports whether the site's records are one number each.
func (k SiteKind) Numeric() bool { return k >= Value && k <= Timer }

// fits reports whether records of the given length hold all of the site's fields.
func (s *Site) fits(words int) bool {
	for _, field := range s.Fields {
		if int(field.Offset)+field.size() > words*frames.WordBytes {
			return false
		}
	}
	return true
}

func (s *Site) valid() bool {
	for _, field := range s.Fields {
		if !field.valid() {
			return false
		}
	}
	oneNumber := len(s.Fields) == 1 && s.Fields[0].Shape == Scalar
	return s.Level < Off && (oneNumber || !s.Kind.Numeric())
}

// entry returns the site's frame, sealed as it lies in a dictionary.
func (s *Site) entry() []uint64 {
	raw := frames.Site{
		ID:     s.ID,
		Line:   s.Line,
		Level:  uint8(s.Level),
		Kind:   uint8(s.Kind),
		Fields: frames.Words(s.Fields),
		File:   s.File,
		Format: s.Format,
	}
	return raw.Entry()
}

// cupyFile matches what CuPy calls a kernel's source: a hash of it, in a temporary folder.
var cupyFile = regexp.MustCompile(`(^|/)[0-9a-f]{32,}(_2)?\.(cubin|ptx)\.cu$`)

// stableFile returns a name for a site's file that stays the same from run to run, and after an edit.
func stableFile(file string) string {
	if cupyFile.MatchString(file) {
		return "cupy.cu"
	}
	return file
}

// parseSite decodes the body of a site's entry, or returns nil if it makes no sense.
func parseSite(body []uint64) *Site {
	raw, ok := frames.ReadSite(body)
	if !ok {
		return nil
	}

	site := &Site{
		ID:     raw.ID,
		File:   stableFile(raw.File),
		Format: raw.Format,
		Line:   raw.Line,
		Level:  Level(raw.Level),
		Kind:   SiteKind(raw.Kind),
		Fields: make([]Field, len(raw.Fields)),
	}
	copy(frames.Words(site.Fields), raw.Fields)
	if !site.valid() {
		return nil
	}
	return site
}
