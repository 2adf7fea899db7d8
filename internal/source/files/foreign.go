package files

import (
	"bytes"
	"errors"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/source/torchtrace"
)

// foreignFormat is a kind of file that people may take for one of ours.
type foreignFormat struct {
	recognize func(head []byte) bool
	is        string // completes "it is ...", and says what to do
}

const (
	unpackIt    = ": unpack it, or pipe it to `-`. Only gzip is unpacked here"
	giveItsFile = ": give the recording or the trace that it was made from"
)

// foreignFormats are tried before ours, since some are JSON too. So their tests must be strict.
var foreignFormats = []foreignFormat{
	{startsWith("PK\x03\x04"), "a zip archive" + unpackIt},
	{startsWith("\x28\xb5\x2f\xfd"), "compressed with zstd" + unpackIt},
	{startsWith("\xfd7zXZ\x00"), "compressed with xz" + unpackIt},
	{startsWith("BZh"), "compressed with bzip2" + unpackIt},
	{startsWith(gzipMagic), "gzipped twice: unpack it once"},
	{isTar, "a tar archive: unpack it"},
	{startsWith("version https://git-lfs."), "only a pointer of Git LFS: run `git lfs pull`"},
	{isWebPage, "a web page: download the raw file"},

	{isXPlane, "the profile of JAX or TensorFlow in binary: give the .trace.json.gz beside it"},
	{startsWith("SQLite format 3"), "an SQLite database, as of Nsight Systems, nvprof or rocprof, which is not read"},
	{startsWith("\x80\x04\x95"), "a Python pickle, such as PyTorch's memory snapshot, which is not read"},
	{isExecutionTrace, "PyTorch's execution trace, which has no times: give the file of export_chrome_trace"},
	{isTraceAfterText, "a trace with other text before its first brace: remove that"},

	{startsWith(`{"kind":"`), "the output of `dump --format json`" + giveItsFile},
	{isOwnTimeline, "the output of `dump --format perfetto`" + giveItsFile},
}

// foreignError returns nil unless a file that starts with head is of a foreign format.
func foreignError(head []byte) error {
	i := slices.IndexFunc(foreignFormats, func(f foreignFormat) bool { return f.recognize(head) })
	if i < 0 {
		return nil
	}
	return errors.New("it is " + foreignFormats[i].is)
}

func isTar(head []byte) bool {
	const magicOffset = 257
	isPadded := len(head) > magicOffset && head[magicOffset-1] == 0 // as no text is
	return isPadded && bytes.HasPrefix(head[magicOffset:], []byte("ustar"))
}

func isWebPage(head []byte) bool {
	return bytes.HasPrefix(bytes.ToLower(bytes.TrimSpace(head)), []byte("<!doctype html"))
}

// isXPlane looks for the first field of a protocol buffer, which holds a plane and its name.
func isXPlane(head []byte) bool {
	start := head[:min(len(head), 32)]
	isNamed := bytes.Contains(start, []byte("/host:")) || bytes.Contains(start, []byte("/device:"))
	return isNamed && head[0] == '\n'
}

func isExecutionTrace(head []byte) bool {
	startsWithSchema := bytes.HasPrefix(bytes.TrimLeft(head, "{ \r\n"), []byte(`"schema": "`))
	return startsWithSchema && bytes.Contains(head, []byte(`"nodes"`))
}

// isOwnTimeline matters because that would pass for a trace, but with its ranks added up and its samples for launches.
func isOwnTimeline(head []byte) bool {
	const start = `{"displayTimeUnit":"ns","traceEvents":[` + "\n" + `{"ph":"M","pid":1,"tid":0,"name":"process_name",`
	return bytes.HasPrefix(head, []byte(start))
}

func isTraceAfterText(head []byte) bool {
	return !torchtrace.Recognize(head) && bytes.Contains(head, []byte(`"traceEvents"`))
}
