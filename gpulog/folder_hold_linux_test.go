package gpulog_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func (f *testFolder) await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	testkit.Eventually(t, what, func() bool {
		f.got.Lock()
		defer f.got.Unlock()
		return condition()
	})
}

func TestAFolderThatGoesIsTakenAgain(t *testing.T) {
	for name, disturb := range map[string]func(dir string) error{
		"removed":       os.RemoveAll,
		"moved":         func(dir string) error { return os.Rename(dir, dir+"-moved") },
		"its lock gone": func(dir string) error { return os.Remove(filepath.Join(dir, ".lock")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newTestFolder(t)
			t.Cleanup(func() { _ = os.RemoveAll(f.dir + "-moved") })
			testkit.Check(t, os.Chmod(f.dir, 0o777))
			early := f.newWriter(t, 4096)
			f.drain()
			defer f.run(t, time.Hour)()

			_ = disturb(f.dir) // a slow removal can meet the new lock file
			f.await(t, "the folder", func() bool { return strings.Contains(f.warnings.String(), "Draining") })
			early.Write(kernels(early.Name("early"), 1))
			late := f.newWriter(t, 4096)
			f.await(t, "both logs", func() bool { return len(f.got.Work) == 1 && len(f.got.Processes) == 2 })
			testkit.Check(t, errors.Join(early.Close(), late.Close()))

			testkit.Contains(t, f.warnings.String(), "WARN", "Lost the folder")
			testkit.Equal(t, "its state", f.Stats(), gpulog.FolderStats{Held: true, Open: f.Stats().Open})
			testkit.Equal(t, "its mode", testkit.Must(os.Stat(f.dir))(t).Mode().Perm(), 0o777)
			_, err := gpulog.OpenFolder(f.dir, nil)
			testkit.Equal(t, "a second exporter is refused", errors.Is(err, gpulog.ErrHeld), true)
		})
	}
}

func TestASecondExporterThatTakesTheFolderIsNoticed(t *testing.T) {
	f := newTestFolder(t)
	early := f.newWriter(t, 4096)
	f.drain()
	testkit.Check(t, os.RemoveAll(f.dir))
	second := testkit.Must(gpulog.OpenFolder(f.dir, nil))(t)

	early.Write(kernels(early.Name("early"), 1))
	late := f.newWriter(t, 4096)
	late.Write(kernels(late.Name("late"), 1))
	f.drain()
	f.drain()
	testkit.Equal(t, "held", f.Stats().Held, false)
	testkit.Equal(t, "kernels", f.got.Names, []string{"early"})
	testkit.Equal(t, "warnings", strings.Count(f.warnings.String(), "another exporter holds"), 1)

	testkit.Check(t, second.Close())
	f.drain()
	testkit.Equal(t, "held afterwards", f.Stats().Held, true)
	testkit.Equal(t, "kernels afterwards", f.got.Names, []string{"early", "late"})
}

func TestAPrivateFolderIsCheckedEachTime(t *testing.T) {
	const otherUser = 12345
	for name, spoil := range map[string]func(dir, other string) error{
		"another user's": func(dir, other string) error {
			return errors.Join(os.RemoveAll(dir), os.Rename(other, dir), os.Chown(dir, otherUser, otherUser))
		},
		"a link": func(dir, other string) error { return errors.Join(os.RemoveAll(dir), os.Symlink(other, dir)) },
		"opened to all": func(dir, other string) error {
			return errors.Join(os.Chmod(dir, 0o777), os.CopyFS(dir, os.DirFS(other)))
		},
	} {
		for _, dir := range []string{"/dev/shm/gpulog-0", "/dev/shm/gpulog-run-1"} {
			t.Run(name+" "+filepath.Base(dir), func(t *testing.T) {
				testkit.MountTmpfs(t, "/dev/shm", 64)
				folder := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
				defer folder.Close()
				w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: "/dev/shm/other"}))(t)
				w.Write(kernels(0, 1))
				testkit.Check(t, errors.Join(w.Close(), spoil(dir, "/dev/shm/other")))

				var got testkit.Records
				folder.Drain(&got)
				testkit.Equal(t, "held", folder.Stats().Held, false)
				testkit.Equal(t, "records", len(got.Work), 0)

				testkit.Check(t, os.RemoveAll(dir))
				folder.Drain(&got)
				testkit.Equal(t, "held once it is gone", folder.Stats().Held, true)
			})
		}
	}
}

func TestAProducerTellsOfALogThatWasRemovedUnread(t *testing.T) {
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	testkit.Check(t, os.RemoveAll(f.dir))
	w.Write(kernels(0, 1))
	testkit.Check(t, w.Close())
	f.drain()
	f.drain()
	testkit.Equal(t, "removed logs", lostFiles(&f.got, gpulog.Removed), 1)
}

func TestAnExporterThatIsHeldUpCountsEachRemovedLogOnce(t *testing.T) {
	f := newTestFolder(t)
	testkit.Check(t, f.newWriter(t, 4096).Close())

	// These logs come and go while the exporter is busy with the first. Only one's producer is there to see it.
	comeAndGo := sync.OnceFunc(func() {
		ended := f.newWriter(t, 4096)
		running := f.newWriter(t, 4096)
		paths := []string{ended.Path(), running.Path()}
		testkit.Check(t, errors.Join(ended.Close(), os.Remove(paths[0]), os.Remove(paths[1]), running.Close()))
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	f.Run(ctx, time.Millisecond, gpulog.SinkFunc(func(b *gpulog.Batch) {
		comeAndGo()
		f.got.Consume(b)
		if lostFiles(&f.got, gpulog.Removed) >= 2 {
			cancel()
		}
	}))

	testkit.Equal(t, "removed logs", lostFiles(&f.got, gpulog.Removed), 2)
	testkit.Contains(t, f.warnings.String(), "removed before it could be read")
}

func TestAWriterStepsAsideOnceItsRunHasEnded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gpulog-run-1")
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir}))(t)
	w.Device(0, gpulog.Facts{"uuid": "GPU-0"})
	w.Write(kernels(w.Name("k"), 1))
	w.WriteRegion(&gpulog.Region{Name: w.RegionName("r"), Count: 1})
	testkit.Check(t, w.Close())

	_, err := os.Stat(dir)
	testkit.Equal(t, "the folder is still absent", errors.Is(err, os.ErrNotExist), true)
}

func TestRefusalsAreCountedOnceWhicheverFileIsCleanedAway(t *testing.T) {
	t.Setenv("GPULOG_BUDGET", "0")
	f := newTestFolder(t)
	for i, name := range []string{".lock", ".lost", ".lock", ".lost"} {
		_, err := gpulog.NewWriter(gpulog.WriterOptions{Dir: f.dir})
		testkit.Equal(t, "refused", err != nil, true)
		f.drain()
		testkit.Check(t, os.Remove(f.path(name)))
		f.drain()
		testkit.Equal(t, "refusals", lostFiles(&f.got, gpulog.OverBudget), uint64(i+1))
	}
}
