package gpulog_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func scalar(t gpulog.Type, bits uint64) gpulog.Arg {
	return gpulog.Arg{Type: t, Bytes: binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]}
}

func TestFormatsPrintAsTheCLibrarys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices string) string {
		all := strings.Split(choices, ",")
		return all[random.IntN(len(all))]
	}
	floats := []float64{0, math.Copysign(0, -1), 0.5, 2.5, 1e-5, 0.0001, 999999.4, 123456789, 5e-324, 1.9999999, math.MaxFloat64, math.Inf(-1), math.NaN()}
	var input, ours strings.Builder
	for range 30000 {
		format, bits := "%"+pick(",,-,+, ,#,0,-+,#0,+0, #")+pick(",,1,7,24")+pick(",,.,.0,.1,.5,.17"), random.Uint64()>>random.IntN(64)
		var arg gpulog.Arg
		switch class := pick("int,long,double,double,other"); class {
		case "int":
			bits = -(bits & 1) ^ bits>>1
			format, arg = format+pick(",,h,hh")+pick("d,i,u,o,x,X"), scalar(gpulog.Int32, bits)
		case "long":
			bits = -(bits & 1) ^ bits>>1
			format, arg = format+pick("l,ll,z,j")+pick("d,u,o,x"), scalar(gpulog.Int64, bits)
		case "double":
			bits = []uint64{random.Uint64(), math.Float64bits(floats[random.IntN(len(floats))]), math.Float64bits(random.NormFloat64() * 1000)}[random.IntN(3)]
			format, arg = format+pick("f,F,e,E,g,G,a,A"), scalar(gpulog.Float64, bits)
		default:
			format, bits = "%"+pick(",-,9,-9")+pick("c,p,s,.2s"), 'A'+bits%26
			if arg = scalar(gpulog.Pointer, bits); strings.HasSuffix(format, "s") {
				arg = gpulog.Arg{Type: gpulog.Uint8, Shape: gpulog.String, Bytes: []byte("text\x00rest")}
			}
		}
		message, _ := gpulog.Sprintf(format, []gpulog.Arg{arg})
		fmt.Fprintf(&input, "%x:%s\n", bits, format)
		fmt.Fprintf(&ours, "%s|%s\n", format, message)
	}
	program := filepath.Join(t.TempDir(), "printf")
	testkit.Output(t, testkit.Command(nil, testkit.Program(t, "cc"), testkit.Path("test", "c", "printf.c"), "-o", program))
	cmd := testkit.Command(nil, program)
	cmd.Stdin = strings.NewReader(input.String())
	testkit.Equal(t, "lines", strings.Split(ours.String(), "\n"), strings.Split(testkit.Output(t, cmd), "\n"))
}

func TestNamedFields(t *testing.T) {
	message, named := gpulog.Sprintf("a.b=%d, 5%% of %d c=%-*d|", []gpulog.Arg{scalar(gpulog.Int32, 1), scalar(gpulog.Int32, 2), scalar(gpulog.Int32, 3), scalar(gpulog.Int32, 4)})
	testkit.Equal(t, "message and names", []string{message, named[0].Name, named[1].Name, named[1].Text}, []string{"a.b=1, 5% of 2 c=4  |", "a.b", "c", "4  "})
}

func FuzzSprintf(f *testing.F) {
	f.Add("%*.*f %s %99999999999d %", []byte("\xff\xff\xff\x7f12345678"), uint8(2), uint8(0))
	f.Add("%#.3a%n%c", []byte("12345678"), uint8(11), uint8(3))
	f.Fuzz(func(t *testing.T, format string, data []byte, typ, shape uint8) {
		a := gpulog.Arg{Type: gpulog.Type(typ % 14), Shape: gpulog.Shape(shape % 6), Bytes: append(data, make([]byte, 8)...)}
		if message, _ := gpulog.Sprintf(format, []gpulog.Arg{a, a, a, a}); len(message) > len(format)+2*len(data)+80<<10 {
			t.Errorf("a message of %d bytes", len(message))
		}
	})
}
