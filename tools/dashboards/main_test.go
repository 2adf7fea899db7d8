package main

import (
	"os"
	"path/filepath"
	"testing"
)

// readFiles returns the content of each file in a folder, by its name.
func readFiles(t *testing.T, folder string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}

	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(content)
	}
	return files
}

func TestChartHasTheCurrentDashboards(t *testing.T) {
	folder := t.TempDir()
	if err := writeAll(folder); err != nil {
		t.Fatal(err)
	}
	written := readFiles(t, folder)
	inChart := readFiles(t, chartFolder)

	for name, content := range written {
		if inChart[name] != content {
			t.Errorf("the chart's %s is out of date: run `go run -C tools/dashboards .`", name)
		}
	}
	for name := range inChart {
		if _, ok := written[name]; !ok {
			t.Errorf("the chart has %s, which this program does not write", name)
		}
	}
}
