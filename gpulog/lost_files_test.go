package gpulog_test

import (
	"bytes"
	"os"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func lostFiles(r *testkit.Records, reason gpulog.FileReason) (count uint64) {
	for _, files := range r.LostFiles {
		if files.Reason == reason {
			count += files.Count
		}
	}
	return count
}

func TestARecordingKeepsLostFilesPastItsCap(t *testing.T) {
	f := newTestFolder(t)
	var recording bytes.Buffer
	recorder := gpulog.NewRecorder(&recording, 1)
	for i := range 3 {
		testkit.Check(t, os.WriteFile(f.path(strconv.Itoa(i)+gpulog.Extension), nil, 0o600))
		f.Drain(recorder)
	}
	testkit.Check(t, recorder.Close())

	var got testkit.Records
	testkit.Check(t, gpulog.Read(&recording, &got))
	testkit.Equal(t, "unreadable files", lostFiles(&got, gpulog.Unreadable), 3)
	testkit.Equal(t, "from a monitor", got.Process.IsMonitor(), true)
}
