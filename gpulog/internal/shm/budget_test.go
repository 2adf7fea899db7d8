package shm_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type budgetCase struct {
	Name        string
	Budget      string
	BadBudget   bool `json:"bad_budget"`
	Exporter    bool
	Files       []budgetFile
	WantedBytes int64 `json:"wanted_bytes"`
	Admitted    bool
	Removed     []string
	Lost        int64
}

type budgetFile struct {
	Name       string
	Bytes      int64
	AgeSeconds int64  `json:"age_seconds"`
	HeldBy     string `json:"held_by"`
}

var lockBytes = map[string]int64{"producer": shm.OwnerByte, "exporter": shm.OwnerByte, "reader": shm.ReaderByte}

// create makes the file, and holds its lock until the test ends.
func (f budgetFile) create(t *testing.T, dir string) {
	path := filepath.Join(dir, f.Name)
	file := testkit.Must(os.Create(path))(t)
	t.Cleanup(func() { _ = file.Close() })
	testkit.Check(t, file.Truncate(f.Bytes))

	modified := time.Now().Add(-time.Duration(f.AgeSeconds) * time.Second)
	testkit.Check(t, os.Chtimes(path, modified, modified))
	if f.HeldBy != "" {
		testkit.Check(t, shm.Lock(file, lockBytes[f.HeldBy]))
	}
}

var exportersLock = budgetFile{Name: shm.LockName, HeldBy: "exporter"}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func lost(dir string) int64 {
	content, _ := os.ReadFile(filepath.Join(dir, shm.LostName))
	return int64(len(content))
}

func (c budgetCase) run(t *testing.T) {
	dir := t.TempDir()
	for _, file := range c.Files {
		file.create(t, dir)
	}
	if c.Exporter {
		exportersLock.create(t, dir)
	}

	err := shm.Admit(dir, c.WantedBytes)

	removed := []string{}
	for _, file := range c.Files {
		if !exists(dir, file.Name) {
			removed = append(removed, file.Name)
		}
	}
	_, wellFormed := shm.ParseBudget(c.Budget)
	testkit.Equal(t, "admitted", err == nil, c.Admitted)
	testkit.Equal(t, "removed", removed, c.Removed)
	testkit.Equal(t, "lost", lost(dir), c.Lost)
	testkit.Equal(t, "a bad budget", c.Budget != "" && !wellFormed, c.BadBudget)
}

func TestSharedVectors(t *testing.T) {
	var file struct{ Cases []budgetCase }
	content := testkit.Must(os.ReadFile(testkit.Path("testdata", "budget.json")))(t)
	testkit.Check(t, json.Unmarshal(content, &file))
	if len(file.Cases) == 0 {
		t.Fatal("there are no cases")
	}

	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Setenv("GPULOG_BUDGET", c.Budget)
			synctest.Test(t, c.run)
		})
	}
}

func TestAnExporterGetsAMomentToMakeRoom(t *testing.T) {
	t.Setenv("GPULOG_BUDGET", "3")
	for delay, admitted := range map[time.Duration]bool{195 * time.Millisecond: true, 205 * time.Millisecond: false} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			exportersLock.create(t, dir)
			budgetFile{Name: "ended.gpulog", Bytes: 2 << 20}.create(t, dir)
			removal := time.AfterFunc(delay, func() { _ = os.Remove(filepath.Join(dir, "ended.gpulog")) })
			defer removal.Stop()

			testkit.Equal(t, "admitted", shm.Admit(dir, 2<<20) == nil, admitted)
			testkit.Equal(t, "nothing was lost", lost(dir) == 0, admitted)
		})
	}
}
