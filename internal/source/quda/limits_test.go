package quda_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestEndlessInputKeepsTheRowsBeforeIt(t *testing.T) {
	const profile = "volume\tname\taux\tcalls\ttotal time\n8x8\tk\ta\t1\t1\n"
	for unit, fault := range map[string]string{
		"a":                        "line 3: the line is over the limit of 64 KiB",
		"      \n":                 "a stretch with no good row is over the limit of 4 MiB",
		"this is not a good row\n": "a stretch with no good row is over the limit of 4 MiB",
		"8x8\tk\ta\t1e12\t1\n":     "the profile is over the limit of 250000 rows",
	} {
		var got testkit.Records
		err := new(quda.Reader).Read("profile_0.tsv", testkit.Endless(profile, unit), &got)
		testkit.Contains(t, fmt.Sprint(err), fault)
		testkit.Equal(t, "the first row", got.Names[0], "8x8\tk\ta")
		testkit.Equal(t, "there is a loss", got.Lost(gpulog.Damaged) > 0, true)
	}

	_, err := keysOf(&quda.Reader{}, "wide.tsv", "volume"+strings.Repeat("\ta", 1024))
	testkit.Contains(t, fmt.Sprint(err), "the heading is over the limit of 1024 columns")
}

func TestAFileThatIsCutHasOneLoss(t *testing.T) {
	for name, cutBefore := range map[string]string{
		"profile_0.tsv": "# Total",
		"tunecache.tsv": "1\t# 1",
		"trace_0.tsv":   "nel\n",
	} {
		content, _, _ := strings.Cut(fixture(t, name), cutBefore)

		var got testkit.Records
		testkit.Contains(t, fmt.Sprint(new(quda.Reader).Read(name, strings.NewReader(content), &got)), "cut")
		testkit.Equal(t, name, got.Lost(gpulog.Damaged), 1)
	}
}

func TestATuneCacheWithTooManyNamesIsStillFollowed(t *testing.T) {
	var content strings.Builder
	content.WriteString("volume\tname\taux\n")
	for i := range gpulog.MaxNames {
		fmt.Fprintf(&content, "8x8\tk\t%d\n", i)
	}
	dir := filepath.Dir(testkit.File(t, "tunecache.tsv", content.String()))

	var got testkit.Records
	var log strings.Builder
	follower := &quda.Follower{Dir: dir, Sink: &got, Log: slog.New(slog.NewTextHandler(&log, nil))}
	follower.Poll()
	follower.Poll()
	testkit.Equal(t, "the last rows", got.Names[gpulog.MaxNames-2:], []string{"8x8\tk\t65534", gpulog.Other})
	testkit.Contains(t, log.String(), "the names of kernels are over the limit of 65535")
}

func TestEachRunHasASessionOfItsOwn(t *testing.T) {
	sessionOf := func(path, content string) string {
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o644))
		var got testkit.Records
		testkit.Check(t, new(quda.Reader).Read(path, strings.NewReader(content), &got))
		return got.Process.Facts["session"]
	}
	const name = "trace_0.tsv"
	trace := fixture(t, name)
	dir := t.TempDir()
	t.Chdir(dir)
	session := sessionOf(name, trace)

	testkit.Equal(t, "by another path", sessionOf(filepath.Join(dir, name), trace), session)
	later := strings.Replace(trace, "10:00:00", "10:00:01", 1)
	testkit.Equal(t, "the same for a later run", sessionOf(name, later) == session, false)
	t.Chdir(t.TempDir())
	testkit.Equal(t, "the same for another folder", sessionOf(name, trace) == session, false)
}
