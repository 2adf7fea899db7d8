package files

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // QUDA's dates have no zone
	m.Run()
}

// textFixtures has a file of each text format. Each lies beside its reader.
var textFixtures = []string{
	"../quda/testdata/profile_0.tsv",
	"../quda/testdata/profile_async_0.tsv",
	"../quda/testdata/tunecache.tsv",
	"../quda/testdata/trace_0.tsv",
	"../chrometrace/testdata/trace.json",
}

// dumpText returns what `dump` prints for a file, and the file's fault.
func dumpText(t *testing.T, path string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	sink := dump.Text(&out)
	var reader Reader
	err := reader.Read(path, sink)
	testkit.Check(t, sink.Close())
	return out.String(), err
}

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testkit.Must(io.WriteString(w, content))(t)
	testkit.Check(t, w.Close())
	return out.String()
}

func TestEachFormatsRecords(t *testing.T) {
	var all strings.Builder
	for _, path := range textFixtures {
		all.WriteString(testkit.Must(dumpText(t, path))(t))
	}
	testkit.Golden(t, "testdata/dump.txt", all.String())
}

func TestFormatsAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, path := range textFixtures {
		original := testkit.ReadFile(t, path)
		want := testkit.Must(dumpText(t, path))(t)

		for form, content := range map[string]string{
			"gzipped":                           gzipped(t, original),
			"with a mark, CRLF and empty lines": "\ufeff" + strings.ReplaceAll(original, "\n", "\r\n\r\n"),
			"with CR":                           strings.ReplaceAll(original, "\n", "\r"),
			"in UTF-16":                         testkit.Must(utf16.NewEncoder().String(original))(t),
		} {
			saved := testkit.File(t, filepath.Base(path), content)
			testkit.Equal(t, path+" "+form, testkit.Must(dumpText(t, saved))(t), want)
		}
	}
}

func TestAFaultNamesItsFile(t *testing.T) {
	for content, fault := range map[string]string{
		"":          "it is empty",
		"hello":     "it is not a log file, a recording, a summary, a JSON trace of PyTorch or JAX",
		SummaryMark: "it is a summary",
		`{"a": 1}`:  "this JSON has no traceEvents",
		"volume;a":  "line 1: the columns are separated by",
	} {
		_, err := dumpText(t, testkit.File(t, "input", content))
		testkit.Contains(t, fmt.Sprint(err), "input: "+fault)
	}
}
