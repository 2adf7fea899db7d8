// Command publish makes the demo's recordings of those that ../record has left in a folder. It needs no GPU.
// From the repository's root:
//
//	go run ./test/gpu/demo/publish FOLDER
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
)

const destination = "internal/source/demo/recordings"

// jobs are in the order of the GPUs that they get.
var jobs = []string{"pretrain", "vision", "finetune", "adapt", "serve", "heat", "free"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: publish FOLDER")
	}
	for gpu, job := range jobs {
		name := job + gpulog.Extension + ".gz"
		if err := publish(filepath.Join(os.Args[1], name), filepath.Join(destination, name), gpu); err != nil {
			log.Fatalf("%s: %v", job, err)
		}
	}
}

func publish(from, to string, gpu int) error {
	recording, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	batches, err := demo.Decode(recording)
	if err != nil {
		return err
	}
	batches = withoutLaunchers(batches)
	batches = untilRecovery(batches)
	batches = withoutImports(batches)
	batches = withoutStartUp(batches)

	var compressed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression) // only a bad level fails
	recorder := gpulog.NewRecorder(compressor, 0)
	for _, b := range batches {
		scrub(b.Process, gpu)
		recorder.Consume(b)
	}
	if err := errors.Join(recorder.Close(), compressor.Close()); err != nil {
		return err
	}
	return os.WriteFile(to, compressed.Bytes(), 0o644)
}
