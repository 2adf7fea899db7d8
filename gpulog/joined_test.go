package gpulog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const joinedFault = "another recording or log file follows the first"

func TestFilesThatWereJoinedGiveTheFirstAndALoss(t *testing.T) {
	for _, content := range [][]byte{recordingOf(t), savedLog(t)} {
		want := testkit.Must(read(content))(t)
		got, err := read(slices.Concat(content, content))
		testkit.Contains(t, fmt.Sprint(err), joinedFault)
		testkit.Equal(t, "work", got.Work, want.Work)
		testkit.Equal(t, "messages", got.Messages(), want.Messages())
		testkit.Equal(t, "losses", got.Lost(gpulog.Damaged), want.Lost(gpulog.Damaged)+1)
	}
}

func TestAFileJoinedToALargeLog(t *testing.T) {
	start, rest := withLargestRing(savedLog(t))
	file := testkit.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer file.Close()
	testkit.Must(file.WriteAt([]byte(start), 0))(t)
	testkit.Must(file.WriteAt(savedLog(t), int64(len(start))+rest))(t)
	testkit.Contains(t, fmt.Sprint(gpulog.Read(file, gpulog.Sinks{})), joinedFault)
}
