package shm_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

// admit returns the bytes that a request is granted, or 0.
func admit(t *testing.T, path string, r shm.Request) (granted int64) {
	_ = openDir(t, path).Admit(r, func(halvings int) error {
		granted = r.Bytes(halvings)
		return nil
	})
	return granted
}

func TestSharedVectors(t *testing.T) {
	for _, c := range vectors.Budgets(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Setenv("GPULOG_BUDGET", c.Budget)
			_, wellFormed := shm.ParseBudget(c.Budget)
			testkit.Equal(t, "a bad budget", c.Budget != "" && !wellFormed, c.BadBudget)

			synctest.Test(t, func(t *testing.T) {
				dir := c.Folder(t)
				c.Check(t, dir, admit(t, dir, shm.Request{
					Fixed:    c.WantedBytes,
					Flexible: c.FlexibleBytes,
					Halvings: c.Halvings,
					Share:    c.Share,
					Spare:    c.SpareBytes,
					Optional: c.Optional,
				}))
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

			c.WantedBytes = 2 << 20
			c.Check(t, dir, admit(t, dir, shm.Request{Fixed: c.WantedBytes}))
		})
	}
}

func TestAProducerGoesAheadOfOneThatIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		request := shm.Request{Fixed: 1}
		testkit.Check(t, openDir(t, dir).Admit(request, func(int) error {
			began := time.Now()
			testkit.Equal(t, "bytes", admit(t, dir, request), 1)
			testkit.Equal(t, "the wait", time.Since(began), 2*time.Second)
			return nil
		}))
	})
}

func TestOnlyAnAbandonedFileIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := []vectors.File{{Name: "abandoned"}, {Name: "slow", HeldBy: "producer"}}
		dir := vectors.Budget{Files: files}.Folder(t)
		stays := func(name string) bool {
			openDir(t, dir).RemoveAbandoned(name)
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		}

		testkit.Equal(t, "one that may be about to be locked", stays("abandoned"), true)
		time.Sleep(3 * time.Second)
		testkit.Equal(t, "one that never was", stays("abandoned"), false)
		testkit.Equal(t, "one that is locked", stays("slow"), true)
	})
}

func TestAProducerWaitsOnceForATurnThatIsStuck(t *testing.T) {
	t.Setenv("GPULOG_BUDGET", "1")
	dir := openDir(t, t.TempDir())
	stopped := testkit.Must(dir.Create(".turn"))(t)
	defer stopped.Close()

	synctest.Test(t, func(t *testing.T) {
		wait := func() time.Duration {
			began := time.Now()
			testkit.Check(t, dir.Admit(shm.Request{Fixed: 1}, func(int) error { return nil }))
			return time.Since(began)
		}
		for range 2 {
			testkit.Check(t, unix.Flock(int(stopped.Fd()), unix.LOCK_EX))
			testkit.Equal(t, "waits", []time.Duration{wait(), wait()}, []time.Duration{2 * time.Second, 0})
			testkit.Check(t, unix.Flock(int(stopped.Fd()), unix.LOCK_UN))
			testkit.Equal(t, "the wait for a free turn", wait(), 0)
		}
	})
}
