package gpulog_test

import (
	"fmt"
	"os"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

func ExampleWriter() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	w, _ := gpulog.NewWriter(gpulog.WriterOptions{Dir: dir})
	kernel := gpulog.Work{Name: w.Name("saxpy"), Start: 1000, End: 4000, Count: 1}
	w.Write(&gpulog.Batch{Work: []gpulog.Work{kernel}})
	_ = w.Close()

	folder, _ := gpulog.OpenFolder(dir, nil)
	defer folder.Close()
	folder.Drain(gpulog.SinkFunc(func(b *gpulog.Batch) {
		fmt.Println(b.Process.Name(b.Work[0].Name), b.Work[0].Duration(), b.Exit)
	}))
	// Output: saxpy 3000 clean
}
