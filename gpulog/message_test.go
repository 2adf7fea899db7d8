package gpulog_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func scalar(t gpulog.Type, bits uint64) gpulog.Arg {
	return gpulog.Arg{Type: t, Bytes: binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]}
}

// printfCase is one conversion with its argument. test/c/printf.c gets the argument as bits.
type printfCase struct {
	format string
	bits   uint64
	arg    gpulog.Arg
}

type caseMaker struct{ *rand.Rand }

// pick takes one of some choices, which commas separate.
func (m caseMaker) pick(choices string) string {
	all := strings.Split(choices, ",")
	return all[m.IntN(len(all))]
}

// integer is of any sign and any number of digits.
func (m caseMaker) integer() uint64 {
	magnitude := m.Uint64() >> 1 >> m.IntN(64)
	if m.IntN(2) == 0 {
		return ^magnitude
	}
	return magnitude
}

var edgeFloats = []float64{
	0, math.Copysign(0, -1), 0.5, 2.5, 1e-5, 0.0001, 999999.4, 123456789, 5e-324, 1.9999999,
	math.MaxFloat64, math.Inf(-1), math.NaN(),
}

func (m caseMaker) floatBits() uint64 {
	switch m.IntN(3) {
	case 0:
		return math.Float64bits(edgeFloats[m.IntN(len(edgeFloats))])
	case 1:
		return math.Float64bits(m.NormFloat64() * 1000)
	}
	return m.Uint64()
}

func (m caseMaker) next() printfCase {
	of := func(format string, t gpulog.Type, bits uint64) printfCase {
		return printfCase{format: format, bits: bits, arg: scalar(t, bits)}
	}
	flags := m.pick(",,-,+, ,#,0,-+,#0,+0, #")
	width := m.pick(",,1,7,24")
	precision := m.pick(",,.,.0,.1,.5,.17")
	start := "%" + flags + width + precision

	switch m.pick("int,long,double,double,other") {
	case "int":
		return of(start+m.pick(",,h,hh")+m.pick("d,i,u,o,x,X"), gpulog.Int32, m.integer())
	case "long":
		return of(start+m.pick("l,ll,z,j")+m.pick("d,u,o,x"), gpulog.Int64, m.integer())
	case "double":
		return of(start+m.pick("f,F,e,E,g,G,a,A"), gpulog.Float64, m.floatBits())
	}

	c := of("%"+m.pick(",-,9,-9")+m.pick("c,p,s,.2s"), gpulog.Pointer, 'A'+m.Uint64N(26))
	if strings.HasSuffix(c.format, "s") {
		c.arg = gpulog.Arg{Type: gpulog.Uint8, Shape: gpulog.String, Bytes: []byte("text\x00rest")}
	}
	return c
}

func TestFormatsPrintAsTheCLibrarys(t *testing.T) {
	maker := caseMaker{Rand: rand.New(rand.NewPCG(1, 2))}
	var input, ours strings.Builder
	for range 30000 {
		c := maker.next()
		message, _ := gpulog.Sprintf(c.format, []gpulog.Arg{c.arg})
		fmt.Fprintf(&input, "%x:%s\n", c.bits, c.format)
		fmt.Fprintf(&ours, "%s|%s\n", c.format, message)
	}

	program := filepath.Join(t.TempDir(), "printf")
	source := testkit.Path("test", "c", "printf.c")
	testkit.Output(t, testkit.Command(nil, testkit.Program(t, "cc"), source, "-o", program))
	printf := testkit.Command(nil, program)
	printf.Stdin = strings.NewReader(input.String())
	theirs := testkit.Output(t, printf)

	testkit.Equal(t, "lines", strings.Split(ours.String(), "\n"), strings.Split(theirs, "\n"))
}

func TestNamedFields(t *testing.T) {
	var args []gpulog.Arg
	for n := range uint64(4) {
		args = append(args, scalar(gpulog.Int32, 1+n))
	}
	message, named := gpulog.Sprintf("a.b=%d, 5%% of %d c=%-*d|", args)

	testkit.Equal(t, "message", message, "a.b=1, 5% of 2 c=4  |")
	testkit.Equal(t, "names", named, []gpulog.NamedArg{
		{Name: "a.b", Arg: args[0], Text: "1"},
		{Name: "c", Arg: args[3], Text: "4  "},
	})
}

func TestNumbersOfEachType(t *testing.T) {
	for elementType, c := range map[gpulog.Type]struct {
		bits uint64
		want float64
	}{
		gpulog.Int8:     {bits: 0x80, want: -128},
		gpulog.Uint16:   {bits: 0x1ffff, want: 65535},
		gpulog.Float16:  {bits: 0xfc00, want: math.Inf(-1)},
		gpulog.BFloat16: {bits: 0x3fc0, want: 1.5},
		gpulog.Float32:  {bits: 0x7fc00000, want: math.NaN()},
	} {
		log := gpulog.Log{
			Site:   &gpulog.Site{Fields: []gpulog.Field{{Type: elementType, Count: 1, Offset: 4}}},
			Origin: gpulog.Origin{Mask: 1, Words: 1},
			Data:   []uint64{c.bits << 32},
		}
		testkit.Equal(t, "number", log.Numbers(new([32]float64))[0], c.want, cmpopts.EquateNaNs())
	}
}

func FuzzSprintf(f *testing.F) {
	f.Add("%*.*f %s %99999999999d %", []byte("\xff\xff\xff\x7f12345678"), uint8(gpulog.Int32), uint8(gpulog.Scalar))
	f.Add("%#.3a%n%c", []byte("12345678"), uint8(gpulog.Float64), uint8(gpulog.List))

	f.Fuzz(func(t *testing.T, format string, data []byte, elementType, shape uint8) {
		arg := gpulog.Arg{
			Type:  gpulog.Type(elementType) % (gpulog.Pointer + 1),
			Shape: gpulog.Shape(shape) % (gpulog.Struct + 1),
			Bytes: append(data, make([]byte, 8)...),
		}
		message, _ := gpulog.Sprintf(format, []gpulog.Arg{arg, arg, arg, arg})
		if len(message) > len(format)+2*len(data)+80<<10 {
			t.Errorf("a message of %d bytes", len(message))
		}
	})
}
