// Compare prints how far a recording under light timers is from one of the same work under exact timers.
//
//	compare LIGHT EXACT
package main

import (
	"log"
	"os"

	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/tally"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: compare LIGHT EXACT")
	}
	c := comparison{light: read(os.Args[1]), exact: read(os.Args[2]), out: os.Stdout}
	c.print()
}

func read(path string) tally.Tally {
	rows := tally.Tally{}
	if err := new(files.Reader).Read(path, rows); err != nil {
		log.Fatal(err)
	}
	if rows.Sum().Nanoseconds == 0 {
		log.Fatalf("%s has no timed work", path)
	}
	return rows
}
