package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	standardInput = "-"
	bufferBytes   = 64 << 10
	gzipMagic     = "\x1f\x8b"
	// A byte-order mark starts with 0xef, 0xfe or 0xff. No format does.
	lowestMarkByte = 0xef
)

func open(path string) (*os.File, error) {
	if path == standardInput {
		return os.Stdin, nil
	}
	file, err := os.Open(path)
	return file, errors.Unwrap(err) // without the path, which Read adds
}

func closeFile(file *os.File) {
	if file != os.Stdin {
		_ = file.Close()
	}
}

// isPlainLog reports a log file that is neither gzipped nor piped. Its reader can map it, if it gets the file itself.
func isPlainLog(file *os.File) bool {
	head := make([]byte, headBytes)
	n, _ := file.ReadAt(head, 0) // nothing from a pipe
	return startsWith(gpulog.Magic)(head[:n]) && !gpulog.IsRecording(head[:n])
}

// decode undoes gzip, and turns text that has a byte-order mark into plain UTF-8.
func decode(raw io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(raw, bufferBytes)
	if head, _ := in.Peek(len(gzipMagic)); string(head) == gzipMagic {
		decompressed, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReaderSize(decompressed, bufferBytes)
	}
	if head, _ := in.Peek(1); len(head) == 1 && head[0] >= lowestMarkByte {
		in = bufio.NewReaderSize(text.Reader(in), bufferBytes)
	}
	return in, nil
}

// explainGzip adds the likely cause to an error that comes from a corrupt gzip stream.
func explainGzip(err error) error {
	_, isCorrupt := errors.AsType[flate.CorruptInputError](err)
	if isCorrupt || errors.Is(err, gzip.ErrChecksum) {
		return fmt.Errorf("%w: the gzip stream is damaged, as by a copy that took it for text", err)
	}
	return err
}

// withProgress returns a reader of file that counts its bytes in done, and calls r.Progress if that is set.
func (r *Reader) withProgress(path string, file *os.File, done *int64) io.Reader {
	info, err := file.Stat()
	return &progressReader{in: file, report: func(bytes int) {
		*done += int64(bytes)
		if r.Progress != nil && err == nil {
			r.Progress(path, *done, info.Size())
		}
	}}
}

type progressReader struct {
	in     io.Reader
	report func(bytes int)
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.in.Read(buffer)
	p.report(n)
	return n, err
}
