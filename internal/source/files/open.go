package files

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	standardInput = "-"
	bufferBytes   = 64 << 10
	gzipMagic     = "\x1f\x8b"
	// A byte-order mark starts with 0xef, 0xfe or 0xff. No format does.
	lowestMarkByte = 0xef
)

// input is a file's content, decompressed and without a byte-order mark.
type input struct {
	*bufio.Reader
	file *os.File
}

func (r *Reader) open(path string) (*input, error) {
	in := &input{file: os.Stdin}
	if path != standardInput {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err) // without the path, which Read adds
		}
		in.file = file
	}

	content, err := decode(r.withProgress(path, in.file))
	if err != nil {
		in.close()
		return nil, err
	}
	in.Reader = content
	return in, nil
}

func (in *input) close() {
	if in.file != os.Stdin {
		_ = in.file.Close()
	}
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

// withProgress returns a reader of file that calls r.Progress, if that is set.
func (r *Reader) withProgress(path string, file *os.File) io.Reader {
	if r.Progress == nil {
		return file
	}
	info, err := file.Stat()
	if err != nil {
		return file
	}
	return &progressReader{in: file, report: func(done int64) { r.Progress(path, done, info.Size()) }}
}

type progressReader struct {
	in     io.Reader
	done   int64
	report func(done int64)
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.in.Read(buffer)
	p.done += int64(n)
	p.report(p.done)
	return n, err
}
