package pods

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Jobs is a folder in which a scheduler's prolog writes job ids, one on a line, to a file named
// after the GPU: its index, "index.instance" under MIG, or its UUID.
type Jobs string

// maxJobFile is the most bytes in one file.
const maxJobFile = 8 << 10

// List is a [Source].
func (dir Jobs) List(context.Context) (all []Allocation, err error) {
	entries, err := os.ReadDir(string(dir))
	for _, entry := range entries {
		name := entry.Name()
		isHiddenOrBackup := strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~")
		if isHiddenOrBackup {
			continue
		}
		jobs, readErr := dir.read(entry)
		if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) { // an epilog may just have removed it
			err = errors.Join(err, fmt.Errorf("%s: %w", text.Printable(name), readErr))
		}
		for _, job := range jobs {
			all = append(all, Allocation{Device: name, User: User{Job: text.Label(job)}})
		}
	}
	return all, err
}

// read returns the ids in a file, without any comments. With an error, it returns those in whole lines.
func (dir Jobs) read(entry fs.DirEntry) ([]string, error) {
	if entry.Type() == fs.ModeSymlink { // it could put any file's text into labels
		return nil, errors.New("it is a link, which is not followed: write the ids to a file")
	}
	if !entry.Type().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(filepath.Join(string(dir), entry.Name()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	content, err := io.ReadAll(text.UnixLines(text.Reader(limit.NewReader(file, maxJobFile, "the file"))))
	var jobs []string
	for line := range strings.Lines(string(content)) {
		if err != nil && !strings.HasSuffix(line, "\n") {
			break
		}
		for word := range strings.FieldsSeq(line) {
			if strings.HasPrefix(word, "#") {
				break
			}
			jobs = append(jobs, word)
		}
	}
	return jobs, err
}
