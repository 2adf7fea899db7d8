package outfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func ofRank(rank string) *gpulog.Process { return gpulog.NewProcess(gpulog.Facts{"RANK": rank}) }

func claimed(t *testing.T, name, rank string, access Access) *File {
	t.Helper()
	f := testkit.Must(Open(name, ofRank(rank), access))(t)
	f.Claim()
	return f
}

func save(t *testing.T, f *File, content string) {
	t.Helper()
	testkit.Check(t, f.Replace([]byte(content)))
	testkit.Check(t, f.Close())
}

// contents returns the files of a folder that match a pattern, by name. "*" matches hidden ones too.
func contents(t *testing.T, dir, pattern string) map[string]string {
	files := map[string]string{}
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(dir, pattern)))(t) {
		files[filepath.Base(path)] = testkit.ReadFile(t, path)
	}
	return files
}

func modeOf(t *testing.T, path string) fs.FileMode { return testkit.Must(os.Stat(path))(t).Mode() }

func TestNamesAreFilledIn(t *testing.T) {
	own := gpulog.NewProcess(gpulog.Facts{"SLURM_JOB_ID": "12", "SLURM_PROCID": "3", "host": "a/b"})
	testkit.Equal(t, "name", expand("{job}-{host}-{rank}.txt", own), "12-a_b-3.txt")
}

func TestAChangedNameKeepsItsExtensions(t *testing.T) {
	for name, want := range map[string]string{
		"gpu.txt":       "gpu.7.txt",
		"a.b.gpulog.gz": "a.b.7.gpulog.gz",
		"r.gz":          "r.7.gz",
		"out.d/summary": "out.d/summary.7",
	} {
		testkit.Equal(t, name, withPart(name, "7"), want)
	}
}

func TestBadNamesAreKnownAtOnce(t *testing.T) {
	file := testkit.File(t, "file", "")
	dir := filepath.Dir(file)
	testkit.Check(t, os.Symlink("loop", dir+"/loop"))
	ours := testkit.Must(os.Create(dir + "/ours"))(t)
	defer func() { _ = ours.Close() }()

	for name, says := range map[string]string{
		dir:                                  "is a directory",
		dir + "/missing/":                    "no such file",
		dir + "/missing/file":                "no such file",
		file + "/below":                      "not a directory",
		dir + "/loop":                        "symbolic links",
		dir + "/" + strings.Repeat("x", 300): "too long",
		"/dev/fd/999":                        "bad file descriptor",
		fmt.Sprint("/dev/fd/", ours.Fd()):    "bad file descriptor",
	} {
		_, err := Open(name, ofRank(""), Public)
		testkit.Contains(t, fmt.Sprint(err), name, says)
	}
}

func TestNothingChangesUntilAFileIsWritten(t *testing.T) {
	earlier := testkit.File(t, "earlier", "kept")
	dir := filepath.Dir(earlier)
	for _, rank := range []string{"", "0", "3"} {
		files := []*File{claimed(t, earlier, rank, Private), claimed(t, dir+"/new", rank, Public)}
		testkit.Equal(t, "while it runs", contents(t, dir, "[^.]*"), map[string]string{"earlier": "kept"})

		begun := claimed(t, dir+"/begun.gz", rank, Private)
		testkit.Check(t, begun.Append([]byte("readings")))
		for _, f := range append(files, begun) {
			f.Discard()
		}
		testkit.Equal(t, "afterwards", contents(t, dir, "*"), map[string]string{"earlier": "kept"})
	}
}

func TestAReaderKeepsTheWholeFileThatItOpened(t *testing.T) {
	path := testkit.File(t, "gpu.prom", "earlier")
	testkit.Check(t, os.Chmod(path, 0o640))
	reader := testkit.Must(os.Open(path))(t)
	defer func() { _ = reader.Close() }()

	save(t, claimed(t, path, "", Public), "later")
	testkit.Equal(t, "the reader's", string(testkit.Must(io.ReadAll(reader))(t)), "earlier")
	testkit.Equal(t, "the folder", contents(t, filepath.Dir(path), "*"), map[string]string{"gpu.prom": "later"})
	testkit.Equal(t, "mode", modeOf(t, path), 0o640)
}

func TestModes(t *testing.T) {
	defer unix.Umask(unix.Umask(0o022))
	path := filepath.Join(t.TempDir(), "file")
	save(t, claimed(t, path, "", Public), "x")
	testkit.Equal(t, "public", modeOf(t, path), 0o644)
	save(t, claimed(t, path, "", Private), "x")
	testkit.Equal(t, "private, in place of a public one", modeOf(t, path), 0o600)
}

func TestASummaryKeepsTheOwnerOfTheOneThatItReplaces(t *testing.T) {
	testkit.Root(t)
	path := testkit.File(t, "gpu.prom", "earlier")
	testkit.Check(t, os.Chown(path, 12, 34))
	save(t, claimed(t, path, "", Public), "later")

	var info unix.Stat_t
	testkit.Check(t, unix.Stat(path, &info))
	testkit.Equal(t, "user and group", []uint32{info.Uid, info.Gid}, []uint32{12, 34})
}

func TestWhatAJobRemovesIsPutBackAtTheEnd(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	testkit.Check(t, os.Mkdir(dir, 0o700))
	summary := claimed(t, dir+"/summary", "", Public)
	recording := claimed(t, dir+"/recording", "", Private)
	testkit.Check(t, recording.Append([]byte("before, ")))
	testkit.Check(t, os.RemoveAll(dir))
	testkit.Check(t, recording.Append([]byte("after")))

	testkit.Check(t, recording.Close())
	testkit.Equal(t, "files", contents(t, dir, "*"), map[string]string{"recording": "before, after"})
	testkit.Equal(t, "mode", modeOf(t, dir+"/recording"), 0o600)

	testkit.Check(t, os.RemoveAll(dir))
	save(t, summary, "totals")
	testkit.Equal(t, "files", contents(t, dir, "*"), map[string]string{"summary": "totals"})
}

func TestAFileThatWasMovedOrReplacedIsNotPutBack(t *testing.T) {
	dir := t.TempDir()
	moved := claimed(t, dir+"/a", "", Private)
	replaced := claimed(t, dir+"/b", "", Private)
	testkit.Check(t, moved.Append([]byte("moved")))
	testkit.Check(t, replaced.Append([]byte("replaced")))
	testkit.Check(t, os.Rename(dir+"/a", dir+"/b"))

	testkit.Check(t, moved.Close())
	testkit.Contains(t, fmt.Sprint(replaced.Close()), dir+"/b", "another file has its name")
	testkit.Equal(t, "files", contents(t, dir, "*"), map[string]string{"b": "moved"})
}

func TestALockThatWasLeftEmptyDoesNotKeepItsNameForEver(t *testing.T) {
	lock := testkit.File(t, ".gpu.txt.lock", "")
	dir := filepath.Dir(lock)
	earlier := time.Now().Add(-time.Hour)
	testkit.Check(t, os.Chtimes(lock, earlier, earlier))

	save(t, claimed(t, dir+"/gpu.txt", "", Public), "totals")
	testkit.Equal(t, "files", contents(t, dir, "*"), map[string]string{"gpu.txt": "totals"})
}

func TestAFileInAClosedFolderIsWrittenInPlace(t *testing.T) {
	path := testkit.File(t, "summary", "an earlier and longer one")
	testkit.Check(t, os.Chmod(filepath.Dir(path), 0o500))
	defer func() { _ = os.Chmod(filepath.Dir(path), 0o700) }()

	f := claimed(t, path, "", Public)
	testkit.Check(t, f.overwrite([]byte("the first of two"))) // no folder is closed to root
	save(t, f, "second")
	testkit.Equal(t, "files", contents(t, filepath.Dir(path), "*"), map[string]string{"summary": "second"})
}

func TestALinkStaysALink(t *testing.T) {
	dir := t.TempDir()
	testkit.Check(t, os.Symlink("target", dir+"/link"))
	for _, content := range []string{"with no target", "with one"} {
		save(t, claimed(t, dir+"/link", "", Public), content)
		testkit.Equal(t, "files", contents(t, dir, "*"), map[string]string{"link": content, "target": content})
	}
}

func TestADescriptorIsAppendedTo(t *testing.T) {
	for name, flags := range map[string]int{">": unix.O_TRUNC, ">>": unix.O_APPEND} {
		path := testkit.File(t, "job.log", "")
		fd := testkit.Must(unix.Open(path, unix.O_WRONLY|flags, 0))(t) // as if it were inherited
		job := os.NewFile(uintptr(fd), path)
		link := filepath.Join(t.TempDir(), "link")
		testkit.Check(t, os.Symlink(fmt.Sprint("/dev/fd/", fd), link))

		f := claimed(t, link, "3", Private)
		testkit.Must(job.WriteString("before, "))(t)
		save(t, f, "ours")
		testkit.Must(job.WriteString(", after"))(t)
		testkit.Check(t, job.Close())
		testkit.Equal(t, name, contents(t, filepath.Dir(path), "*"), map[string]string{"job.log": "before, ours, after"})
	}
}

func TestRanksKeepTheirFilesInAnyOrder(t *testing.T) {
	for _, first := range []int{0, 2} {
		dir := t.TempDir()
		want := map[string]string{}
		for run := range 3 {
			for i := range 4 {
				rank := strconv.Itoa((first + run + i) % 4)
				content := fmt.Sprint("run ", run, ", rank ", rank)
				save(t, claimed(t, dir+"/gpu.txt", rank, Public), content)

				if rank == strconv.Itoa(first) {
					want["gpu.txt"] = content
				} else {
					want["gpu.rank"+rank+".txt"] = content
				}
			}
			testkit.Equal(t, "files", contents(t, dir, "*.txt"), want)
		}
	}
}

func TestRanksThatStartTogetherEachHaveOneFile(t *testing.T) {
	const ranks = 16
	dir := t.TempDir()
	for range 3 {
		var all sync.WaitGroup
		for rank := range ranks {
			all.Go(func() { save(t, claimed(t, dir+"/gpu.txt", strconv.Itoa(rank), Public), "x") })
		}
		all.Wait()
		testkit.Equal(t, "files", len(contents(t, dir, "*.txt")), ranks)
	}
}

func TestANameThatNoOtherRankHasStaysAsItIs(t *testing.T) {
	dir := t.TempDir()
	save(t, claimed(t, dir+"/gpu.txt", "3", Public), "first run")
	save(t, claimed(t, dir+"/gpu.txt", "3", Public), "second run")
	testkit.Equal(t, "the same rank", contents(t, dir, "*.txt"), map[string]string{"gpu.txt": "second run"})

	testkit.Check(t, os.Remove(dir+"/gpu.txt"))
	save(t, claimed(t, dir+"/gpu.txt", "4", Public), "another rank")
	testkit.Equal(t, "once it was removed", contents(t, dir, "*.txt"), map[string]string{"gpu.txt": "another rank"})

	save(t, claimed(t, dir+"/gpu.txt", "", Public), "no rank")
	save(t, claimed(t, dir+"/{rank}.txt", "5", Public), "5")
	testkit.Equal(t, "no hidden files", contents(t, dir, "*"), map[string]string{"gpu.txt": "no rank", "5.txt": "5"})
}

func TestALockThatOnlyItsOwnNodeSeesStillKeepsRanksApart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gpu.txt")
	first := claimed(t, path, "0", Public)
	testkit.Check(t, unix.Flock(int(first.claim.lock.Fd()), unix.LOCK_UN))
	second := claimed(t, path, "1", Public)
	save(t, first, "0")
	save(t, second, "1")
	want := map[string]string{"gpu.txt": "0", "gpu.rank1.txt": "1"}
	testkit.Equal(t, "files", contents(t, filepath.Dir(path), "*"), want)
}

func TestLaterWritersTakeOtherNames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.txt")
	first := claimed(t, path, "", Public)
	save(t, claimed(t, path, "", Public), "second")
	save(t, claimed(t, path, "", Public), "third")
	save(t, first, "first")

	pid := strconv.Itoa(os.Getpid())
	want := map[string]string{"r.txt": "first", "r." + pid + ".txt": "second", "r." + pid + "-2.txt": "third"}
	testkit.Equal(t, "files", contents(t, filepath.Dir(path), "*"), want)
}

func TestWhatWasWrittenCanBeReadBeforeTheEnd(t *testing.T) {
	for _, name := range []string{"plain", "packed.gz"} {
		path := filepath.Join(t.TempDir(), name)
		readable := func() string {
			content := testkit.Must(os.ReadFile(path))(t)
			if name != "plain" {
				content, _ = io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(content)))(t)) // it has no end yet
			}
			return string(content)
		}

		f := claimed(t, path, "", Private)
		testkit.Check(t, f.Append([]byte("one ")))
		testkit.Check(t, f.Append([]byte("two ")))
		testkit.Equal(t, name, readable(), "one two ")
		testkit.Check(t, f.Draft([]byte("a long draft")))
		testkit.Equal(t, name, readable(), "one two a long draft")
		testkit.Check(t, f.Draft([]byte("the end")))
		testkit.Check(t, f.Close())
		testkit.Equal(t, name, readable(), "one two the end")
	}
}
