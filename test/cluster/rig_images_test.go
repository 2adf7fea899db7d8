//go:build cgo && linux

package cluster

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// The node has these images, and can pull none.
const (
	exporterRepository = "localhost/gpu-exporter"
	firstTag           = "first"
	secondTag          = "second" // the same image, for upgrades

	workloadImage = "localhost/workload:test"
	pauseImage    = "localhost/pause:test"
)

// loadImages builds the images from the staged contexts, and gives them to containerd.
func (c *cluster) loadImages(t *testing.T) {
	const (
		baseImage = "localhost/base:test"
		contexts  = rigDir + "/images"
	)
	own := "--file=" + testdata("Containerfile")
	exporterImage := exporterRepository + ":" + firstTag

	buildImage(t, baseImage, own, "--target=base", fmt.Sprintf("--build-arg=GPUS=%d", nodeGPUs), contexts)
	buildImage(t, pauseImage, own, "--target=pause", contexts)
	buildImage(t, workloadImage, own, "--target=workload", contexts)
	buildImage(t, exporterImage,
		"--file="+testkit.Path("deploy", "Containerfile"), "--build-arg=BASE="+baseImage, contexts+"/exporter")

	c.await(t, "containerd", func() error { return ctr("version").Run() })
	for _, image := range []string{pauseImage, workloadImage, exporterImage} {
		archive := filepath.Join(t.TempDir(), "image.tar")
		buildah(t, "push", image, "docker-archive:"+archive+":"+image)
		testkit.Output(t, ctr("images", "import", "--snapshotter=native", archive))
	}
	testkit.Output(t, ctr("images", "tag", exporterImage, exporterRepository+":"+secondTag))
}

func buildImage(t *testing.T, name string, args ...string) {
	buildah(t, slices.Concat([]string{"build", "--isolation=chroot", "--pull-never", "--tag=" + name}, args)...)
}

func buildah(t *testing.T, args ...string) {
	storage := []string{"--storage-driver=vfs", "--root=" + stateDir + "/buildah", "--runroot=/run/buildah"}
	testkit.Output(t, exec.Command("buildah", slices.Concat(storage, args)...))
}

func ctr(args ...string) *exec.Cmd {
	return exec.Command("ctr", append([]string{"--namespace=k8s.io"}, args...)...)
}
