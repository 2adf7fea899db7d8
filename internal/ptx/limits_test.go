package ptx

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const header = ".version 8.0\n.target sm_90\n.address_size 64\n"

func kernelOf(name, body string) string { return ".entry " + name + "()\n{\n" + body + "}\n" }

func TestSourceThatWouldTakeTooMuchMemory(t *testing.T) {
	path := func(bytes int) string { return `.file 1 "` + strings.Repeat("a", bytes) + "\"\n" }
	var registers strings.Builder
	for i := range maxRegisterNames + 1 {
		if i%10000 == 0 {
			registers.WriteString("r;\n.reg .b32 ")
		}
		fmt.Fprintf(&registers, "r%d,", i)
	}

	for fault, source := range map[string]string{
		"line 6: the nested braces are over the limit of 1000": kernelOf("k", strings.Repeat("{", 5000)),
		"the statements are over the limit of 500000":          kernelOf("k", strings.Repeat("{}", maxStatements)),
		"line 6: the statement is over the limit of 1 MiB":     kernelOf("k", "add "+strings.Repeat("a,", 1<<20)+"a;"),
		"line 4: the path is over the limit of 4 KiB":          path(maxPathBytes + 1),
		"the names of registers are over the limit of 500000":  kernelOf("k", registers.String()+"r;"),
		"the probes' code is over the limit of 96 MiB": path(maxPathBytes) +
			kernelOf("k", ".loc 1 1 1\n"+strings.Repeat("ret;", 20000)),
	} {
		_, err := Instrument(header+source, Options{})
		testkit.Contains(t, fmt.Sprint(err), fault)
	}
}

func TestKernelsThatGetNoProbesMayBeOfAnySize(t *testing.T) {
	large := kernelOf("large", strings.Repeat("{}", maxStatements))
	source := header + large + kernelOf("small", "ret;")

	result := testkit.Must(Instrument(source, Options{Only: regexp.MustCompile("small")}))(t)
	testkit.Equal(t, "kernels", result.Kernels, 1)
	testkit.Equal(t, "the large one is as it was", strings.Contains(result.PTX, large), true)
}
