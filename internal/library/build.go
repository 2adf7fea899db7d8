package library

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	gpuexporter "github.com/gpuexporter/gpu-exporter"
)

// Build compiles the library with CC and any further flags. Many processes may do so at once.
func Build(path string, flags ...string) error {
	work, err := os.MkdirTemp("", "gpulog-build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.CopyFS(work, gpuexporter.LibrarySource); err != nil {
		return err
	}

	// The compiler reads its arguments from the two files, as in every other build of the library.
	output := filepath.Join(work, Name)
	words := slices.Concat(compiler(), []string{"-o", output, "@sources", "@flags"}, flags)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = filepath.Join(work, "gpulog", "agent")
	if said, err := cmd.CombinedOutput(); err != nil {
		const remedy = "install a C compiler, or set GPULOG_LIBRARY to a released library"
		return fmt.Errorf("cannot build libgpulog (%w): %s\n%s", err, remedy, said)
	}

	built, err := os.ReadFile(output)
	if err != nil {
		return err
	}
	return place(path, built)
}

func compiler() []string {
	if words := strings.Fields(os.Getenv("CC")); len(words) > 0 {
		return words
	}
	return []string{"cc"}
}

// fingerprint tells builds apart, in a home folder that several kinds of machine may share.
func fingerprint() string {
	hash := sha256.New()
	system, _ := os.ReadFile("/etc/os-release")
	_, _ = fmt.Fprint(hash, runtime.GOARCH, os.Getenv("CC"), string(system))
	_ = fs.WalkDir(gpuexporter.LibrarySource, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := gpuexporter.LibrarySource.ReadFile(path) // a folder has none
		_, _ = hash.Write(content)
		return nil
	})
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
