package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/ptx"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// maxPTX is far more than any compiler makes for one module.
const maxPTX = 256 << 20

func instrument(cmd *kingpin.CmdClause) action {
	var o ptx.Options
	output := cmd.Flag("output", "Where to write the result, instead of standard output.").Short('o').PlaceHolder("FILE").String()
	cmd.Flag("kernel", "Instrument only the kernels whose names match.").PlaceHolder("REGEXP").RegexpVar(&o.Only)
	cmd.Flag("registers", "The cap on registers of a kernel that states no limit of its own.").Default("64").IntVar(&o.Registers)
	cmd.Flag("watch", "Count the accesses to so many bytes from a pointer argument, numbered from 0. Repeatable.").PlaceHolder("ARG:BYTES").SetValue(rangeFlag{&o.Ranges, "watch"})
	cmd.Flag("bounds", "Report global accesses outside all such ranges. Repeatable.").PlaceHolder("ARG:BYTES").SetValue(rangeFlag{&o.Ranges, "bounds"})
	path := cmd.Arg("file", "PTX from nvcc, NVRTC or Triton.").Required().String()
	return func(*slog.Logger) error {
		if o.Name = filepath.Base(*path); o.Registers < 24 || o.Registers > 255 {
			return errors.New("--registers must be from 24 to 255")
		}
		file, err := os.Open(*path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		source, err := io.ReadAll(io.LimitReader(text.Reader(file), maxPTX))
		if err != nil {
			return err
		} else if len(source) == maxPTX {
			return fmt.Errorf("%s is larger than %d MiB", *path, maxPTX>>20)
		}
		result, err := ptx.Instrument(strings.TrimRight(string(source), "\x00"), o) // NVRTC ends it with a NUL
		if err != nil {
			return fmt.Errorf("%s: %w", *path, err)
		}
		for _, note := range result.Notes {
			say("%s: line %d: %s", *path, note.Line, note.Text)
		}
		if say("kernels instrumented: %d; probes: %d", result.Kernels, result.Probes); *output != "" {
			return os.WriteFile(*output, []byte(result.PTX), 0o644)
		}
		_, err = fmt.Print(result.PTX)
		return err
	}
}

type rangeFlag struct {
	ranges *[]ptx.Range
	kind   string
}

func (rangeFlag) String() string     { return "" }
func (rangeFlag) IsCumulative() bool { return true }

func (f rangeFlag) Set(value string) error {
	arg, size, _ := strings.Cut(value, ":")
	parameter, err := strconv.ParseUint(arg, 10, 12)
	bytes, other := strconv.ParseUint(size, 10, 56)
	if err != nil || other != nil {
		return fmt.Errorf("--%s %q is not ARG:BYTES, such as 0:4096", f.kind, value)
	}
	*f.ranges = append(*f.ranges, ptx.Range{Kind: f.kind, Parameter: int(parameter), Bytes: bytes})
	return nil
}
