package outfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// expand fills in {job}, {host}, {rank} and {pid}.
func expand(pattern string, own *gpulog.Process) string {
	return strings.NewReplacer(
		"{job}", namePart(cmp.Or(own.Job(), "nojob")),
		"{host}", namePart(cmp.Or(own.Facts["host"], "nohost")),
		"{rank}", namePart(cmp.Or(own.Rank(), firstRank)),
		"{pid}", own.Facts["pid"],
	).Replace(pattern)
}

func namePart(value string) string { return strings.ReplaceAll(value, "/", "_") }

// withPart adds to a name before its extensions, so that "*.txt" and "*.gpulog.gz" still match.
func withPart(name, part string) string {
	stem := strings.TrimSuffix(name, gzipSuffix)
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	return stem + "." + part + name[len(stem):]
}

// Claim makes the file's name this process's until Close. If the name is another rank's, or another process is writing
// it, Claim adds the rank to it, or else the process id.
func (f *File) Claim() {
	if f.isStream {
		return
	}
	wanted := f.name
	if f.tryName(wanted, f.rank) {
		return
	}
	if f.rank != "" && f.tryName(withPart(wanted, "rank"+namePart(f.rank)), "") {
		return
	}

	// Containers and hosts repeat process ids, so a file with this one's may be a part of the same job.
	pid := strconv.Itoa(os.Getpid())
	name := withPart(wanted, pid)
	for n := 2; hasContent(name) || !f.tryName(name, ""); n++ {
		name = withPart(wanted, pid+"-"+strconv.Itoa(n))
	}
}

func (f *File) tryName(name, rank string) bool {
	path, err := resolve(name)
	if err != nil {
		path = name // writing it will say what is wrong
	}
	claim, free := claimPath(path, rank)
	if free {
		f.name = name
		f.path = path
		f.claim = claim
	}
	return free
}
