package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/ptx"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	// maxPTX is far more than any compiler makes for one module.
	maxPTX = 64 << 20
	// The caps on registers that ptxas takes.
	minRegisters = 24
	maxRegisters = 255
	// The sizes of a range's two numbers.
	argumentBits = 12
	lengthBits   = 56
)

func instrumentCommand(cmd *kingpin.CmdClause) action {
	var o ptx.Options
	output := cmd.Flag("output", "Where to write the result, instead of standard output.").
		Short('o').PlaceHolder("FILE").String()
	cmd.Flag("kernel", "Instrument only the kernels whose names match.").PlaceHolder("REGEXP").RegexpVar(&o.Only)
	cmd.Flag("registers", "The cap on registers of a kernel that has no launch bounds or is cooperative. "+
		"By default one under which it launches wherever it did before.").PlaceHolder("N").IntVar(&o.Registers)
	cmd.Flag("watch", "Count the accesses to so many bytes from a pointer argument, numbered from 0. Repeatable.").
		PlaceHolder("ARG:BYTES").SetValue(rangeFlag{ranges: &o.Ranges, kind: "watch"})
	cmd.Flag("bounds", "Report global accesses outside all such ranges. Repeatable.").
		PlaceHolder("ARG:BYTES").SetValue(rangeFlag{ranges: &o.Ranges, kind: "bounds"})
	path := cmd.Arg("file", "PTX from nvcc, NVRTC or Triton.").Required().String()

	return func(logging) error { return instrument(*path, *output, o) }
}

func instrument(path, output string, o ptx.Options) error {
	if o.Registers != 0 && (o.Registers < minRegisters || o.Registers > maxRegisters) {
		return fmt.Errorf("--registers must be from %d to %d", minRegisters, maxRegisters)
	}
	// Nearly all of the heap is text, which costs little to collect often.
	debug.SetGCPercent(25)

	source, err := readPTX(path)
	if err != nil {
		return err
	}

	o.Name = filepath.Base(path)
	result, err := ptx.Instrument(source, o)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, note := range result.Notes {
		say("%s: line %d: %s", path, note.Line, note.Text)
	}
	say("kernels instrumented: %d; probes: %d", result.Kernels, result.Probes)

	if output != "" {
		return os.WriteFile(output, []byte(result.PTX), 0o644)
	}
	_, err = os.Stdout.WriteString(result.PTX)
	return err
}

func readPTX(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()

	var source strings.Builder
	if info, err := file.Stat(); err == nil {
		source.Grow(int(min(info.Size(), maxPTX)))
	}
	lines := text.UnixLines(text.Reader(file))
	if _, err := io.Copy(&source, limit.NewReader(lines, maxPTX, "the PTX")); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.TrimRight(source.String(), "\x00"), nil // NVRTC ends it with a NUL
}

// rangeFlag is a kingpin.Value that adds a range each time that its flag is given.
type rangeFlag struct {
	ranges *[]ptx.Range
	kind   string // also the flag's name
}

func (rangeFlag) String() string     { return "" }
func (rangeFlag) IsCumulative() bool { return true }

func (f rangeFlag) Set(value string) error {
	argumentText, lengthText, _ := strings.Cut(value, ":")
	argument, argumentErr := strconv.ParseUint(argumentText, 10, argumentBits)
	length, lengthErr := strconv.ParseUint(lengthText, 10, lengthBits)
	if argumentErr != nil || lengthErr != nil {
		return fmt.Errorf("--%s %q is not ARG:BYTES, such as 0:4096", f.kind, value)
	}
	*f.ranges = append(*f.ranges, ptx.Range{Kind: f.kind, Parameter: int(argument), Bytes: length})
	return nil
}
