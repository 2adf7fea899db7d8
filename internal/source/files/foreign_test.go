package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAForeignFileIsNamed(t *testing.T) {
	const tracePath = "../chrometrace/testdata/trace.json"
	trace := testkit.ReadFile(t, tracePath)

	var tarred, zipped bytes.Buffer
	tarWriter := tar.NewWriter(&tarred)
	testkit.Check(t, tarWriter.WriteHeader(&tar.Header{Name: "[0]trace.json"}))
	testkit.Check(t, tarWriter.Close())
	zipWriter := zip.NewWriter(&zipped)
	testkit.Must(zipWriter.Create("trace.json"))(t)
	testkit.Check(t, zipWriter.Close())

	dumped := func(format func(io.Writer) dump.Sink) string {
		var out bytes.Buffer
		sink := format(&out)
		testkit.Check(t, new(Reader).Read(tracePath, sink))
		testkit.Check(t, sink.Close())
		return out.String()
	}

	for is, content := range map[string]string{
		"a tar archive":                          gzipped(t, tarred.String()),
		"a zip archive":                          zipped.String(),
		"compressed with zstd":                   string(zstd.EncodeTo(nil, []byte(trace))),
		"gzipped twice":                          gzipped(t, gzipped(t, trace)),
		"a scrape of metrics":                    "# HELP up Whether it is.\n",
		"a trace, a summary or a recording with": "# rank 1\n" + trace,
		"a web page":                             "\n\n<!DOCTYPE html>\n<html>",
		"the profile of JAX or TensorFlow":       "\n\xff\x9f\x05\x12\x0e/host:metadata",
		"PyTorch's execution trace":              "{\n  \"schema\": \"1.1.1-chakra.0.0.4\",\n  \"nodes\": []}",
		"the output of `dump --format json`":     dumped(dump.JSON),
		"the output of `dump --format perfetto`": dumped(dump.Perfetto),
	} {
		_, err := dumpText(t, testkit.File(t, "input", content))
		testkit.Contains(t, fmt.Sprint(err), "input: it is "+is)
	}
}

func TestADamagedGzipStreamIsNamed(t *testing.T) {
	packed := []byte(gzipped(t, testkit.ReadFile(t, "../chrometrace/testdata/trace.json")))
	const header = 10
	const checksum = 8 // from the end

	for _, at := range []int{header, len(packed) - checksum} {
		spoiled := bytes.Clone(packed)
		spoiled[at] = 0xff
		_, err := dumpText(t, testkit.File(t, "input", string(spoiled)))
		testkit.Contains(t, fmt.Sprint(err), "the gzip stream is damaged")
	}
}
