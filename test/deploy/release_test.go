//go:build cgo && linux

package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	releaseVersion = "1.2.3"
	releaseName    = "gpu-exporter-" + releaseVersion
)

// architecture has a processor's two names.
type architecture struct {
	name    string // Go's, Debian's and OCI's
	machine string // the compiler's, rpm's and Python's
}

var (
	amd64         = architecture{name: "amd64", machine: "x86_64"}
	arm64         = architecture{name: "arm64", machine: "aarch64"}
	architectures = []architecture{amd64, arm64}
)

// releaseTool returns a path in the folder of the release's compilers, which .ci/tools installs.
func releaseTool(t *testing.T, name string) string {
	tools := os.Getenv("GPU_EXPORTER_TOOLS")
	path := filepath.Join(tools, "release", name)
	if _, err := os.Stat(path); err != nil || tools == "" {
		testkit.Missing(t, path)
	}
	return path
}

// sysroot returns the folder that has the oldest glibc that a release supports.
func (a architecture) sysroot(t *testing.T) string {
	return releaseTool(t, a.machine+"-conda-linux-gnu/sysroot")
}

// stem is what the names of an architecture's files start with.
func (a architecture) stem() string { return releaseName + "-linux-" + a.name }

// release is what deploy/release builds.
type release struct {
	folder   string
	unpacked string // has the contents of both archives
	commit   string // HEAD when it was built
}

func (r release) file(a architecture, extension string) string {
	return filepath.Join(r.folder, a.stem()+extension)
}

func (r release) prefix(a architecture) string   { return filepath.Join(r.unpacked, a.stem()) }
func (r release) exporter(a architecture) string { return r.prefix(a) + "/bin/gpu-exporter" }
func (r release) library(a architecture) string  { return r.prefix(a) + "/lib/libgpulog.so" }

func buildRelease(t *testing.T) release {
	dist := t.TempDir()
	env := []string{"DIST=" + dist, "BASE=" + buildBaseImage(t)}
	r := release{folder: filepath.Join(dist, releaseVersion), unpacked: t.TempDir()}
	r.commit = strings.TrimSpace(runTool(t, "git", "-C", testkit.Path(), "rev-parse", "HEAD"))
	testkit.Output(t, testkit.Command(env, testkit.Path("deploy", "release"), releaseVersion))

	for _, a := range architectures {
		runTool(t, "tar", "-C", r.unpacked, "-xf", r.file(a, ".tar.gz"))
	}
	return r
}

func TestTheRelease(t *testing.T) {
	t.Parallel()
	testkit.Root(t) // for buildah and dpkg
	needCheckout(t)
	r := buildRelease(t)

	t.Run("checksums", r.checkChecksums)
	t.Run("revision", r.checkRevision)
	t.Run("under glibc 2.28", r.checkOldGlibc)
	t.Run("links", r.checkLinks)
	t.Run("chart", r.checkChart)
	t.Run("pkg-config", r.checkPkgConfig)
	t.Run("CMake", r.checkCMake)
	t.Run("deb", r.checkDeb)
	t.Run("wheel", r.checkWheel)
	t.Run("image", r.checkImage)
	t.Run("arm64 under qemu", r.checkUnderQEMU)
	for _, a := range architectures {
		t.Run(a.name, func(t *testing.T) {
			r.checkLinking(t, a)
			r.checkModules(t, a)
			r.checkDebHeader(t, a)
			r.checkRPM(t, a)
			r.checkWheelsLibrary(t, a)
			r.checkImageContents(t, a)
		})
	}
}

func TestTheReleaseRefusesABadVersion(t *testing.T) {
	for _, version := range []string{"", "v1.2.3", "1.2", "1.02.3", "1.2.3-nightly", "../1.2.3"} {
		build := testkit.Command([]string{"DIST=" + t.TempDir()}, testkit.Path("deploy", "release"), version)
		said, _ := build.CombinedOutput()
		testkit.Equal(t, "the exit code for "+version, build.ProcessState.ExitCode(), 2)
		testkit.Contains(t, string(said), "usage:")
	}
}
