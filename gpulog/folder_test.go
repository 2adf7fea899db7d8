package gpulog_test

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// testFolder is an open folder, with what it has logged and delivered.
type testFolder struct {
	*gpulog.Folder
	dir      string
	warnings testkit.Buffer
	got      testkit.Records
}

func newTestFolder(t testing.TB) *testFolder {
	f := &testFolder{dir: testkit.MemoryDir(t)}
	log := slog.New(slog.NewTextHandler(&f.warnings, nil))
	f.Folder = testkit.Must(gpulog.OpenFolder(f.dir, log))(t)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f *testFolder) newWriter(t testing.TB, ringBytes int) *gpulog.Writer {
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: f.dir, RingBytes: ringBytes}))(t)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func (f *testFolder) drain() { f.Drain(&f.got) }

// run drains in the background. The result stops that, and waits for the last drain.
func (f *testFolder) run(t *testing.T, interval time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx, interval, &f.got) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (f *testFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *testFolder) countLogs() int {
	names, _ := filepath.Glob(f.path("*" + gpulog.Extension))
	return len(names)
}

func kernels(name uint32, count int) *gpulog.Batch {
	b := &gpulog.Batch{}
	for i := range int64(count) {
		b.Work = append(b.Work, gpulog.Work{Name: name, Count: 1, Start: i * 10, End: i*10 + 5})
	}
	return b
}

func overwrite(t *testing.T, path string, offset int64, content []byte) {
	file := testkit.Must(os.OpenFile(path, os.O_RDWR, 0))(t)
	testkit.Must(file.WriteAt(content, offset))(t)
	testkit.Check(t, file.Close())
}

func TestEveryRecordOfManyProducersIsReadOrCounted(t *testing.T) {
	f := newTestFolder(t)
	stop := f.run(t, time.Millisecond)

	var writing sync.WaitGroup
	for range 500 {
		w := f.newWriter(t, 16<<10)
		w.Skip(1<<32 - 64)
		writing.Go(func() {
			for range 10 {
				w.Write(kernels(w.Name("k"), 30))
				time.Sleep(rand.N(time.Millisecond)) // so that writes and drains interleave
			}
			testkit.Check(t, w.Close())
		})
	}
	writing.Wait()
	stop()

	testkit.Equal(t, "read and dropped", len(f.got.Kernels("k"))+f.got.Lost(gpulog.RingFull), 500*300)
	testkit.Equal(t, "exits", len(f.got.Exits), 500)
	testkit.Equal(t, "files left", f.countLogs(), 0)
}

func TestTenThousandShortLives(t *testing.T) {
	f := newTestFolder(t)
	read := 0
	count := gpulog.SinkFunc(func(b *gpulog.Batch) { read += len(b.Work) })

	for range 500 {
		for range 20 {
			w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: f.dir, RingBytes: 4096}))(t)
			w.Write(kernels(0, 1))
			testkit.Check(t, w.Close())
		}
		f.Drain(count)
	}

	testkit.Equal(t, "records", read, 10000)
	testkit.Equal(t, "files left", f.countLogs(), 0)
	testkit.Equal(t, "open files", f.Stats().Open, 0)
}

func TestARestartedExporterCarriesOn(t *testing.T) {
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	name := w.Name("k")
	w.Write(kernels(name, 20))
	w.Write(kernels(name, 30)) // no room
	f.drain()
	if _, err := gpulog.OpenFolder(f.dir, nil); !errors.Is(err, gpulog.ErrHeld) {
		t.Errorf("a second exporter got %v", err)
	}

	testkit.Check(t, f.Close())
	w.Write(kernels(name, 5))
	f.Folder = testkit.Must(gpulog.OpenFolder(f.dir, nil))(t)
	f.drain()

	testkit.Equal(t, "read", len(f.got.Kernels("k")), 25)
	testkit.Equal(t, "dropped", f.got.Lost(), 30)
}

func TestDamageCostsOnlyItsFrame(t *testing.T) {
	const (
		ringOffset   = 2*wire.Page + 256<<10 // after the header, the control page and the dictionary
		frameBytes   = 256                   // of two kernels
		workFrame    = 16
		unknownFrame = 99
	)
	f := newTestFolder(t)
	w := f.newWriter(t, 64<<10)
	for range 3 {
		w.Write(kernels(0, 2))
	}
	w.Raw(unknownFrame, 1, 2, 3)
	w.Raw(workFrame, 1|15<<32, 5, 9, 0, 0, 0, 0, 0, 0, 0, 1<<32, 0, 0, 0, 0, 77) // a longer record, from a later release
	overwrite(t, w.Path(), ringOffset+frameBytes+40, []byte("noise"))
	f.drain()

	testkit.Equal(t, "records", len(f.got.Work), 5)
	testkit.Equal(t, "damaged", f.got.Lost(gpulog.Damaged), 1)
	testkit.Equal(t, "unknown", f.got.Lost(gpulog.UnknownKind), 1)
	testkit.Equal(t, "the longer record", f.got.Work[4], gpulog.Work{Start: 5, End: 9, Count: 1})
}

func TestBadFilesSpoilNoOther(t *testing.T) {
	const versionOffset = 8
	f := newTestFolder(t)
	good := f.newWriter(t, 4096)
	cut := f.newWriter(t, 4096)
	noisy := f.newWriter(t, 4096)

	content := testkit.Must(os.ReadFile(f.newWriter(t, 4096).Path()))(t)
	outside := testkit.File(t, "outside", string(content))
	testkit.Check(t, errors.Join(
		os.WriteFile(f.path("sparse.gpulog"), content[:2*wire.Page], 0o600),
		os.Truncate(f.path("sparse.gpulog"), 1<<30),
		os.WriteFile(f.path("newer.gpulog"), content, 0o600),
		os.WriteFile(f.path("empty.gpulog"), nil, 0o600),
		os.Symlink(outside, f.path("link.gpulog")),
		syscall.Mkfifo(f.path("pipe.gpulog"), 0o600),
		os.Mkdir(f.path("folder.gpulog"), 0o700),
	))
	overwrite(t, f.path("newer.gpulog"), versionOffset, []byte{9})
	f.drain()

	testkit.Check(t, os.Truncate(cut.Path(), wire.Page))
	random := rand.NewChaCha8([32]byte{})
	noise := make([]byte, len(content))
	for range 50 {
		_, _ = random.Read(noise)
		overwrite(t, noisy.Path(), 0, noise)
		good.Write(kernels(good.Name("good"), 1))
		f.drain()
	}

	testkit.Equal(t, "good records", len(f.got.Kernels("good")), 50)
	testkit.Equal(t, "refusals", f.Stats().Refused, 8)
	testkit.Contains(t, f.warnings.String(),
		"format version is 9", "upgrade gpu-exporter", "sparse", "cut while in use", "not a plain file")
	testkit.Equal(t, "the file outside", testkit.Must(os.ReadFile(outside))(t), content)
	testkit.Must(os.Stat(f.path("newer.gpulog")))(t)
}

func TestAnUnknownStateOfCaptureStaysUnknown(t *testing.T) {
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	for _, state := range []uint32{uint32(gpulog.Yielded) + 1, 256 + uint32(gpulog.Capturing)} {
		w.SetCapture(state)
		f.drain()
		testkit.Equal(t, "in a log file", f.got.Capture.String(), "unknown")

		recorded := testkit.Must(read(record(t, &f.got.Batch)))(t)
		testkit.Equal(t, "in a recording", recorded.Capture, f.got.Capture)
	}
}
