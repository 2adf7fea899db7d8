package dcgm

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	maxFile   = 4 << 20
	maxFields = 4096 // each unknown name is compared with all known ones
	maxErrors = 20
)

// The parts of a row. It is not read as CSV, since help texts hold commas and quotes that no CSV reader accepts.
const (
	cell      = `"?\s*([^,;\t"]*?)\s*"?\s*`
	separator = `[,;\t]`
)

var (
	// rowPattern gives the field, the type and the rest of the line. The last two may be missing.
	rowPattern  = regexp.MustCompile(`^` + cell + `(?:` + separator + `\s*` + cell + `(?:` + separator + `(.*))?)?$`)
	namePattern = regexp.MustCompile(`^(?i)dcgm_\w+$`)
	rowWords    = regexp.MustCompile(`(?i)dcgm_|gauge|counter\b`)
	rowInHelp   = regexp.MustCompile(`(?i)(dcgm_\w+)[" ]*` + separator + `[" ]*(?:gauge|counter|label)\b`)
)

// Parse reads a counters file. Its errors have their lines.
func Parse(r io.Reader) (Set, error) {
	content, err := io.ReadAll(text.UnixLines(text.Reader(limit.NewReader(r, maxFile, "the counters file"))))
	if err != nil {
		return Set{}, err
	}

	p := parser{seen: map[string]bool{}}
	var errs []error
	number := 0
	for line := range strings.SplitSeq(string(content), "\n") {
		number++
		if err := p.addLine(line); err != nil {
			errs = append(errs, fmt.Errorf("line %d: %w", number, err))
		}
		if len(errs) == maxErrors || len(p.seen) > maxFields {
			break
		}
	}
	if len(errs) == 0 && len(p.seen) == 0 {
		errs = append(errs, errors.New(
			`it names no field: each row is "field, type, help", such as "DCGM_FI_DEV_GPU_TEMP, gauge, Temperature"`))
	}

	p.set.chooseUtilizationUnit()
	return p.set, errors.Join(errs...)
}

type parser struct {
	set  Set
	seen map[string]bool // names, in upper case
}

// plainSpaces mends rows that were pasted from a web page, or joined from files that each have a byte-order mark.
var plainSpaces = strings.NewReplacer("\u00a0", " ", "\ufeff", "").Replace

func (p *parser) addLine(line string) error {
	line = strings.Trim(plainSpaces(line), " \t,;")
	isEmpty := strings.Trim(line, `",;`) == ""
	isComment := strings.HasPrefix(strings.TrimLeft(line, `" `), "#")
	if isEmpty || isComment {
		return nil
	}

	f := splitRow(line)
	if !namePattern.MatchString(f.Name) {
		if len(p.seen) == 0 && !looksLikeRow(line, f) { // a spreadsheet's title or header
			return nil
		}
		return fmt.Errorf(`%.60q is not "field, type, help"`, line)
	}

	if next := rowInHelp.FindStringSubmatch(f.Help); next != nil {
		return fmt.Errorf(`the row of %.60s is inside the help of %.60s: give each a line, and in YAML use "|", not ">"`,
			next[1], f.Name)
	}

	key := strings.ToUpper(f.Name)
	if p.seen[key] {
		return nil
	}
	p.seen[key] = true
	if len(p.seen) > maxFields {
		return fmt.Errorf("the fields are over the limit of %d", maxFields)
	}
	return p.set.add(f)
}

// splitRow returns a line's cells, or none if it has another shape.
func splitRow(line string) Field {
	cells := rowPattern.FindStringSubmatch(line)
	if cells == nil {
		return Field{}
	}
	return Field{Name: cells[1], Type: strings.ToLower(cells[2]), Help: text.Printable(unquote(cells[3]))}
}

// looksLikeRow reports a line that was meant as a row, although it does not start with a field's name.
func looksLikeRow(line string, cells Field) bool {
	return isType(cells.Type) || rowWords.MatchString(line) && strings.Contains(line, "_")
}

// unquote undoes a spreadsheet's quoting.
func unquote(s string) string {
	s = strings.TrimSpace(s)
	quoted := len(s) > 1 && s[0] == '"' && s[len(s)-1] == '"'
	if !quoted {
		return s
	}
	return strings.TrimSpace(strings.ReplaceAll(s[1:len(s)-1], `""`, `"`))
}
