// Package page writes a [report.Report] as one HTML file that needs nothing else.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/output/flame"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed tables.js
	tablesScript string
	//go:embed flame.js
	flameScript string
	//go:embed third_party/libraries.js
	libraries string
	//go:embed third_party/LICENSES
	licences string
)

// Run is what a page shows.
type Run struct {
	report.Run
	Stacks flame.Times
	About  string // where it is from, as in "From train.gpulog"; printable
}

// Options are for the page of a running exporter.
type Options struct {
	Served bool // it links to the metrics
	Live   bool // the run goes on, so stalls count from when they are known
	// AsksForStacks is for a run with no Stacks. The browser then asks the exporter for those of the next few seconds.
	AsksForStacks bool
}

// Write writes the page of one run, or that of an earlier and a later one, which it compares.
func Write(w io.Writer, o Options, runs ...Run) error {
	out := bufio.NewWriter(w)
	err := parsed().Execute(out, newView(o, runs))
	return errors.Join(err, out.Flush())
}

// parsed is made on first use, so that an exporter whose page nobody opens spends nothing on it.
var parsed = sync.OnceValue(func() *template.Template {
	script := strings.Join([]string{libraries, tablesScript, flameScript}, "\n")
	digest := sha256.Sum256([]byte(script))
	// The browser is to run no other script, and to ask nothing of any host but the exporter.
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"

	return template.Must(template.New("page").Funcs(template.FuncMap{
		"policy":   func() string { return policy },
		"script":   func() template.JS { return template.JS(script) },
		"style":    func() template.CSS { return template.CSS(style) },
		"licences": func() string { return licences },
		"percent":  percent,
	}).Parse(layout))
})
