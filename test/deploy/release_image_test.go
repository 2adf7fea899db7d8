//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const (
	exporterInImage = "/usr/local/bin/gpu-exporter"
	imageUser       = 65532 // the user id that the chart gives a sidecar
)

// imageFiles is like packagedFiles.
var imageFiles = map[string]string{
	exporterInImage:                                     "bin/gpu-exporter",
	"/usr/local/lib/libgpulog.so":                       "lib/libgpulog.so",
	"/usr/local/share/gpu-exporter/LICENSE":             "LICENSE",
	"/usr/local/share/gpu-exporter/THIRD_PARTY_NOTICES": "share/THIRD_PARTY_NOTICES",
}

// imageStore is a folder in which buildah keeps a test's images and containers.
type imageStore string

func (s imageStore) buildah(t *testing.T, args ...string) string {
	t.Helper()
	storage := []string{"--storage-driver=vfs", "--root", string(s) + "/root", "--runroot", string(s) + "/run"}
	cmd := tool(t, "buildah", append(storage, args...)...)
	cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
	return strings.TrimSpace(testkit.Output(t, cmd))
}

// buildBaseImage returns the name of a base for both architectures. A test cannot pull the real one. Like that, this
// has only glibc.
func buildBaseImage(t *testing.T) string {
	store := imageStore(t.TempDir())
	for _, a := range architectures {
		libraries := a.sysroot(t) + "/lib64/"
		store.buildah(t, "from", "--name", a.name, "scratch")
		store.buildah(t, "config", "--arch", a.name, a.name)
		for _, pattern := range []string{"ld-linux-*", "libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"} {
			link := testkit.Must(filepath.Glob(libraries + pattern))(t)[0]
			library := testkit.Must(filepath.EvalSymlinks(link))(t)
			store.buildah(t, "copy", a.name, library, "/lib64/"+filepath.Base(link))
		}
		store.buildah(t, "commit", "--manifest=glibc", a.name)
	}

	name := "oci-archive:" + t.TempDir() + "/base.tar:glibc"
	store.buildah(t, "manifest", "push", "--all", "glibc", name)
	return name
}

// container makes a container called c from the release's image, and returns its store and its root folder.
func (r release) container(t *testing.T, a architecture) (imageStore, string) {
	store := imageStore(t.TempDir())
	images := "oci-archive:" + filepath.Join(r.folder, releaseName+"-images.tar")
	store.buildah(t, "from", "--name=c", "--platform=linux/"+a.name, images)
	return store, store.buildah(t, "mount", "c")
}

func (r release) checkImageContents(t *testing.T, a architecture) {
	store, root := r.container(t, a)
	r.checkSameFiles(t, a, root, imageFiles)
	baseLibrary := fileDigest(t, a.sysroot(t)+"/lib64/libc.so.6")
	testkit.Equal(t, "the base's libc", fileDigest(t, root+"/lib64/libc.so.6"), baseLibrary)

	var inspected struct {
		OCIv1 struct {
			Architecture string
			Config       struct {
				User            string
				Env, Entrypoint []string
				Labels          map[string]string
			}
		}
	}
	testkit.Check(t, json.Unmarshal([]byte(store.buildah(t, "inspect", "c")), &inspected))
	testkit.Equal(t, "the image's architecture", inspected.OCIv1.Architecture, a.name)

	config := inspected.OCIv1.Config
	testkit.Equal(t, "the version", config.Labels["org.opencontainers.image.version"], releaseVersion)
	testkit.Contains(t, config.Labels["org.opencontainers.image.revision"], r.commit)

	// The GPU Operator leaves these to the image.
	testkit.Equal(t, "the user", config.User, "0:0")
	testkit.Equal(t, "the entrypoint", config.Entrypoint, []string{exporterInImage})
	testkit.Contains(t, strings.Join(config.Env, " "), "NVIDIA_VISIBLE_DEVICES=all", "NVIDIA_DRIVER_CAPABILITIES=utility")
}

func (r release) checkImage(t *testing.T) {
	store, root := r.container(t, amd64)
	for _, name := range []string{"default-counters.csv", "dcp-metrics-included.csv", "1.x-compatibility-metrics.csv"} {
		report := store.buildah(t, "run", "c", "--", exporterInImage, "check", "-f", "/etc/dcgm-exporter/"+name)
		testkit.Contains(t, report, "would be served")
	}

	volume := testkit.MemoryDir(t)
	testkit.Check(t, os.Chmod(volume, 0o777))
	store.buildah(t, "run", "--user=65532:65532", "-v", volume+":/opt/gpulog", "c", "--",
		exporterInImage, "install", "/opt/gpulog")
	library := testkit.Must(os.Stat(volume + "/lib/libgpulog.so"))(t)
	testkit.Equal(t, "the library's owner", library.Sys().(*syscall.Stat_t).Uid, imageUser)

	checkStartsAsTheOperatorsPod(t, root)
}

// checkStartsAsTheOperatorsPod gives an image no arguments and the GPU Operator's variables, and asks its probes' path.
func checkStartsAsTheOperatorsPod(t *testing.T, root string) {
	testkit.Check(t, os.MkdirAll(root+"/dev/shm", 0o755))
	e := &e2e.Exporter{Address: testkit.Address(t)}
	e.Process = testkit.Start(t, &exec.Cmd{
		Path:        exporterInImage,
		Dir:         "/",
		SysProcAttr: &syscall.SysProcAttr{Chroot: root},
		Env: []string{
			"DCGM_EXPORTER_LISTEN=" + e.Address,
			"DCGM_EXPORTER_KUBERNETES=true",
			"DCGM_EXPORTER_COLLECTORS=/etc/dcgm-exporter/dcp-metrics-included.csv",
			"NODE_NAME=node",
		},
	})
	e.AwaitReady(t)

	health := testkit.Must(http.Get("http://" + e.Address + "/health"))(t)
	testkit.Check(t, health.Body.Close())
	testkit.Equal(t, "the status of /health", health.StatusCode, http.StatusOK)
}
