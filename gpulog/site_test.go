package gpulog_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestSitesUnderCuPyHaveAStableLabel(t *testing.T) {
	for file, want := range map[string]string{
		"/tmp/tmp98lg4lk7/f7bef1b6674b73caa772af4714fa4d2213dd2897.cubin.cu": "cupy.cu: x=%g",
		"4f3c9fb4674b73caa772af4714fa4d22_2.cubin.cu":                        "cupy.cu: x=%g",

		"src/face.cubin.cu": "face.cubin.cu: x=%g",
	} {
		p := newProcess()
		p.Sites[1] = &gpulog.Site{ID: 1, File: file, Format: "x=%g"}
		testkit.Equal(t, file, replayed(t, &gpulog.Batch{Process: p}).Process.Sites[1].Label(), want)
	}
}
