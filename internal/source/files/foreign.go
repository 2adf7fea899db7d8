package files

import (
	"bytes"
	"errors"
	"io"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace"
)

const (
	unpackIt    = ": unpack it, or pipe it to `-`. Only gzip is unpacked here"
	giveItsFile = ": give the recording or the trace that it was made from"
)

// foreignFormats are files that people may take for one of ours. Some are JSON, so they are tried before traces.
var foreignFormats = []format{
	refuse(startsWith("PK\x03\x04"), "a zip archive"+unpackIt),
	refuse(startsWith("\x28\xb5\x2f\xfd"), "compressed with zstd"+unpackIt),
	refuse(startsWith("\xfd7zXZ\x00"), "compressed with xz"+unpackIt),
	refuse(startsWith("BZh"), "compressed with bzip2"+unpackIt),
	refuse(startsWith(gzipMagic), "gzipped twice: unpack it once"),
	refuse(isTar, "a tar archive: unpack it"),
	refuse(startsWith("version https://git-lfs."), "only a pointer of Git LFS: run `git lfs pull`"),
	refuse(isOwnPage, "the page of `--report` or `dump --format html`, for a browser"+giveItsFile),
	refuse(isWebPage, "a web page: download the raw file"),

	refuse(isXPlane, "the profile of JAX or TensorFlow in binary: give the .trace.json.gz beside it"),
	refuse(startsWith("SQLite format 3"), "an SQLite database, as of Nsight Systems or rocprof, which is not read"),
	refuse(startsWith("\x80\x04\x95"), "a Python pickle, such as PyTorch's memory snapshot, which is not read"),
	refuse(isExecutionTrace, "PyTorch's execution trace, which has no times: give the file of export_chrome_trace"),
	refuse(isAfterText, "a trace, a summary or a recording with other text before its start: remove that"),

	refuse(startsWith(`{"kind":"`), "the output of `dump --format json`"+giveItsFile),
	refuse(startsWith("# HELP "), "a scrape of metrics, which has no records: save a run with --summary or --record"),
	refuse(isOwnTimeline, "the output of `dump --format perfetto`"+giveItsFile),
}

// refuse returns the row for a kind of file that is only named. Its text completes "it is ...", and says what to do.
func refuse(recognize func(head []byte) bool, is string) format {
	read := func(string, io.Reader, gpulog.Sink) error { return errors.New("it is " + is) }
	return format{recognize: recognize, read: read}
}

func isTar(head []byte) bool {
	const magicOffset = 257
	isPadded := len(head) > magicOffset && head[magicOffset-1] == 0 // as no text is
	return isPadded && bytes.HasPrefix(head[magicOffset:], []byte("ustar"))
}

func isWebPage(head []byte) bool {
	return bytes.HasPrefix(bytes.ToLower(bytes.TrimSpace(head)), []byte("<!doctype html"))
}

func isOwnPage(head []byte) bool {
	return isWebPage(head) && bytes.Contains(head, []byte(`<meta name="generator" content="gpu-exporter">`))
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

func isAfterText(head []byte) bool {
	has := func(mark string) bool { return bytes.Contains(head, []byte(mark)) }
	return !chrometrace.Recognize(head) && (has(`"traceEvents"`) || has(SummaryMark) || has(gpulog.Magic))
}
