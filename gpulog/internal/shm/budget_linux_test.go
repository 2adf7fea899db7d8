package shm_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

func TestSharedVectors(t *testing.T) {
	for _, c := range vectors.Budgets(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Setenv("GPULOG_BUDGET", c.Budget)
			_, wellFormed := shm.ParseBudget(c.Budget)
			testkit.Equal(t, "a bad budget", c.Budget != "" && !wellFormed, c.BadBudget)

			synctest.Test(t, func(t *testing.T) {
				dir := c.Folder(t)
				err := shm.Admit(dir, c.WantedBytes)
				c.Check(t, dir, err == nil)
			})
		})
	}
}

func TestAnExporterGetsAMomentToMakeRoom(t *testing.T) {
	t.Setenv("GPULOG_BUDGET", "3")
	ended := []vectors.File{{Name: "ended.gpulog", Bytes: 2 << 20}}

	for delay, c := range map[time.Duration]vectors.Budget{
		195 * time.Millisecond: {Exporter: true, Files: ended, Admitted: true, Removed: []string{"ended.gpulog"}},
		205 * time.Millisecond: {Exporter: true, Files: ended, Removed: []string{}, Lost: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := c.Folder(t)
			removal := time.AfterFunc(delay, func() { _ = os.Remove(filepath.Join(dir, "ended.gpulog")) })
			defer removal.Stop()

			err := shm.Admit(dir, 2<<20)
			c.Check(t, dir, err == nil)
		})
	}
}

func TestOnlyAnAbandonedFileIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := []vectors.File{{Name: "abandoned"}, {Name: "slow", HeldBy: "producer"}}
		dir := vectors.Budget{Files: files}.Folder(t)
		stays := func(name string) bool {
			path := filepath.Join(dir, name)
			shm.RemoveAbandoned(path)
			_, err := os.Stat(path)
			return err == nil
		}

		testkit.Equal(t, "one that may be about to be locked", stays("abandoned"), true)
		time.Sleep(3 * time.Second)
		testkit.Equal(t, "one that never was", stays("abandoned"), false)
		testkit.Equal(t, "one that is locked", stays("slow"), true)
	})
}
