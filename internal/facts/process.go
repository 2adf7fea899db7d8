package facts

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Own describes this process as a producer of records, in a new session.
func Own() map[string]string {
	facts := Command{Args: os.Args, Env: os.Environ()}.Facts()
	facts["session"] = rand.Text()
	facts["pid"] = strconv.Itoa(os.Getpid())
	facts["host"], _ = os.Hostname()
	return facts
}

// OfProcess returns as much as can be seen of a running process. proc is where procfs is mounted.
func OfProcess(proc string, pid int) map[string]string {
	folder := filepath.Join(proc, strconv.Itoa(pid))
	command := Command{
		Args: readList(folder, "cmdline"),
		Env:  readList(folder, "environ"),
		ParentArgs: func() []string {
			parent := parentID(folder)
			if parent == "" {
				return nil
			}
			return readList(filepath.Join(proc, parent), "cmdline")
		},
	}
	return command.Facts()
}

// read returns "" for a process that has ended, or is another user's.
func read(folder, name string) string {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	return string(content)
}

// readList reads a file of NUL-terminated strings.
func readList(folder, name string) []string {
	content := read(folder, name)
	if content == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(content, "\x00"), "\x00")
}

func parentID(folder string) string {
	for line := range strings.Lines(read(folder, "status")) {
		if id, found := strings.CutPrefix(line, "PPid:"); found {
			return strings.TrimSpace(id)
		}
	}
	return ""
}
