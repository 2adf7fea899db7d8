package pods

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Jobs is a folder in which a scheduler's prolog writes job ids, one on a line, to a file named
// after the GPU: its index, "index.instance" under MIG, or its UUID.
type Jobs string

// maxJobFile is the most bytes that are read of one file.
const maxJobFile = 8 << 10

// List is a [Source].
func (dir Jobs) List(context.Context) (all []Allocation, err error) {
	entries, err := os.ReadDir(string(dir))
	for _, entry := range entries {
		if !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		content, readErr := readText(filepath.Join(string(dir), entry.Name()))
		if !errors.Is(readErr, fs.ErrNotExist) { // an epilog may just have removed it
			err = errors.Join(err, readErr)
		}
		for job := range strings.FieldsSeq(content) {
			all = append(all, Allocation{Device: entry.Name(), User: User{Job: text.Label(job)}})
		}
	}
	return all, err
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	content, err := io.ReadAll(text.Reader(io.LimitReader(f, maxJobFile)))
	return string(content), err
}
