package gpulog_test

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*gpulog.Folder
	dir  string
	said testkit.Buffer
	got  testkit.Records
}

func newRig(t testing.TB) *rig {
	r := &rig{dir: testkit.MemoryDir(t)}
	r.Folder = testkit.Must(gpulog.OpenFolder(r.dir, slog.New(slog.NewTextHandler(&r.said, nil))))(t)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *rig) writer(t testing.TB, ringBytes int) *gpulog.Writer {
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: r.dir, RingBytes: ringBytes}))(t)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func (r *rig) logs() []string {
	names, _ := filepath.Glob(r.dir + "/*.gpulog")
	return names
}

func kernels(name uint32, n int) *gpulog.Batch {
	b := &gpulog.Batch{}
	for i := range n {
		b.Work = append(b.Work, gpulog.Work{Name: name, Count: 1, Start: int64(i) * 10, End: int64(i)*10 + 5})
	}
	return b
}

func TestLedgerOfManyProducers(t *testing.T) {
	r := newRig(t)
	ctx, stop := context.WithCancel(t.Context())
	var draining, writing sync.WaitGroup
	draining.Go(func() { r.Run(ctx, time.Millisecond, &r.got) })
	for range 500 {
		w := r.writer(t, 16<<10)
		w.Skip(1<<32 - 64)
		writing.Go(func() {
			for range 10 {
				w.Write(kernels(w.Name("k"), 30))
				time.Sleep(rand.N(time.Millisecond))
			}
			testkit.Check(t, w.Close())
		})
	}
	writing.Wait()
	stop()
	draining.Wait()
	testkit.Equal(t, "read and dropped", len(r.got.Kernels("k"))+r.got.Lost(gpulog.RingFull), 500*300)
	testkit.Equal(t, "exits, and files left", []int{len(r.got.Exits), len(r.logs())}, []int{500, 0})
}

func TestTenThousandShortLives(t *testing.T) {
	r, read := newRig(t), 0
	for i := range 10000 {
		w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: r.dir, RingBytes: 4096}))(t)
		w.Write(kernels(0, 1))
		if testkit.Check(t, w.Close()); i%20 == 19 {
			r.Drain(gpulog.SinkFunc(func(b *gpulog.Batch) { read += len(b.Work) }))
		}
	}
	testkit.Equal(t, "records, files and open files", []int{read, len(r.logs()), int(r.Stats().Open)}, []int{10000, 0, 0})
}

func TestARestartedExporterCarriesOn(t *testing.T) {
	r := newRig(t)
	w := r.writer(t, 4096)
	w.Write(kernels(w.Name("k"), 20))
	w.Write(kernels(1, 30)) // no room
	r.Drain(&r.got)
	if _, err := gpulog.OpenFolder(r.dir, nil); !errors.Is(err, gpulog.ErrHeld) {
		t.Errorf("a second exporter got %v", err)
	}
	testkit.Check(t, r.Close())
	w.Write(kernels(1, 5))
	r.Folder = testkit.Must(gpulog.OpenFolder(r.dir, nil))(t)
	r.Drain(&r.got)
	testkit.Equal(t, "read and dropped", []int{len(r.got.Kernels("k")), r.got.Lost()}, []int{25, 30})
}

func TestDamageCostsOnlyItsFrame(t *testing.T) {
	r := newRig(t)
	w := r.writer(t, 64<<10)
	for range 3 {
		w.Write(kernels(0, 2))
	}
	w.Raw(99, 1, 2, 3)
	w.Raw(16, 1|14<<32, 5, 9, 0, 0, 0, 0, 0, 0, 0, 1<<32, 0, 0, 0, 77) // a longer record, from a later release
	f := testkit.Must(os.OpenFile(w.Path(), os.O_RDWR, 0))(t)
	testkit.Must(f.WriteAt([]byte("noise"), 2*4096+64<<10+256+40))(t)
	testkit.Check(t, f.Close())
	r.Drain(&r.got)
	testkit.Equal(t, "records, damaged and unknown", []int{len(r.got.Work), r.got.Lost(gpulog.Damaged), r.got.Lost(gpulog.UnknownKind)}, []int{5, 1, 1})
	testkit.Equal(t, "the longer record", r.got.Work[4], gpulog.Work{Start: 5, End: 9, Count: 1})
}

func TestBadFilesSpoilNoOther(t *testing.T) {
	r := newRig(t)
	good, cut, noisy, newer := r.writer(t, 4096), r.writer(t, 4096), r.writer(t, 4096), r.writer(t, 4096)
	content := testkit.Must(os.ReadFile(newer.Path()))(t)
	outside := testkit.File(t, "outside", string(content))
	testkit.Check(t, os.WriteFile(r.dir+"/sparse.gpulog", content[:8192], 0o600))
	content[8] = 9
	testkit.Check(t, errors.Join(
		os.WriteFile(r.dir+"/newer.gpulog", content, 0o600), os.Truncate(r.dir+"/sparse.gpulog", 1<<30), os.WriteFile(r.dir+"/empty.gpulog", nil, 0o600),
		os.Symlink(outside, r.dir+"/link.gpulog"), syscall.Mkfifo(r.dir+"/pipe.gpulog", 0o600), os.Mkdir(r.dir+"/folder.gpulog", 0o700)))
	before := testkit.Must(os.ReadFile(outside))(t)
	r.Drain(&r.got)

	testkit.Check(t, os.Truncate(cut.Path(), 4096))
	file := testkit.Must(os.OpenFile(noisy.Path(), os.O_RDWR, 0))(t)
	noise := rand.NewChaCha8([32]byte{})
	for range 50 {
		_, _ = noise.Read(content)
		testkit.Must(file.WriteAt(content, 0))(t)
		good.Write(kernels(good.Name("good"), 1))
		r.Drain(&r.got)
	}
	testkit.Check(t, file.Close())
	testkit.Equal(t, "good records and refusals", []int{len(r.got.Kernels("good")), int(r.Stats().Refused)}, []int{50, 8})
	testkit.Contains(t, r.said.String(), "format version is 9", "upgrade gpu-exporter", "sparse", "cut while in use", "not a plain file")
	testkit.Equal(t, "the file outside", testkit.Must(os.ReadFile(outside))(t), before)
	testkit.Must(os.Stat(r.dir + "/newer.gpulog"))(t)
}

func TestFullDictionary(t *testing.T) {
	r := newRig(t)
	w := r.writer(t, 1<<20)
	first, last := w.Name("first"), uint32(1)
	for i := 0; last != 0; i++ {
		last = w.Name(strings.Repeat("n", 200) + strconv.Itoa(i))
	}
	w.Write(kernels(first, 1))
	w.Write(kernels(last, 2))
	r.Drain(&r.got)
	testkit.Equal(t, "names", r.got.Names, []string{"first", "other", "other"})
}

func TestBudgetHoldsWithNoExporter(t *testing.T) {
	t.Setenv("GPULOG_BUDGET", "13")
	dir := testkit.MemoryDir(t)
	var errs []error
	for range 4 {
		w, err := gpulog.NewWriter(gpulog.WriterOptions{Dir: dir})
		if errs = append(errs, err); err == nil {
			testkit.Check(t, w.Close())
		}
	}
	testkit.Check(t, errs[1])
	testkit.Contains(t, errs[2].Error(), "GPULOG_BUDGET")
	for _, want := range []int64{2, 0} { // a second exporter does not count them again
		f := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
		f.Drain(gpulog.Sinks{})
		testkit.Equal(t, "lost", f.Stats().Lost, want)
		testkit.Check(t, f.Close())
	}
}

func TestDrainComesSoonerWhenARingFills(t *testing.T) {
	const interval = 100 * time.Millisecond
	testkit.Equal(t, "waits", []time.Duration{
		gpulog.NextWait(interval, interval, interval, 0), gpulog.NextWait(interval, interval, interval, 0.5),
		gpulog.NextWait(interval, interval, interval, 1), gpulog.NextWait(time.Millisecond, time.Millisecond, interval, 0),
	}, []time.Duration{interval, interval / 4, 200 * time.Microsecond, 1500 * time.Microsecond})

	r := newRig(t)
	ctx, stop := context.WithCancel(t.Context())
	var draining sync.WaitGroup
	draining.Go(func() { r.Run(ctx, time.Hour, &r.got) })
	defer draining.Wait()
	defer stop()
	w := r.writer(t, 64<<10)
	testkit.Eventually(t, "the producer to wake the drain", func() bool {
		w.Write(kernels(0, 50))
		r.got.Lock()
		defer r.got.Unlock()
		return len(r.got.Work) > 2000
	})
}
