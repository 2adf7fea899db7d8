package bench

import (
	"bufio"
	"fmt"
	"os"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const pythonEvent = `  {
    "ph": "X", "cat": "python_function", "name": "%s", "pid": 4242, "tid": 4242,
    "ts": %d.%03d, "dur": %d.000,
    "args": {
      "Python parent id": %d, "Python id": %d, "Ev Idx": %[6]d
    }
  },
`

// writeTraceWithStacks is writeTrace with calls of Python around each launch. They come after the other events.
func writeTraceWithStacks(b *testing.B, launches int) (path string, megabytes int64) {
	const (
		ending = "  {}]\n}\n"
		calls  = 20
	)
	path = writeTrace(b, launches)
	file := testkit.Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))(b)
	testkit.Check(b, file.Truncate(testkit.Must(file.Stat())(b).Size()-int64(len(ending))))

	out := bufio.NewWriter(file) // it keeps any error for Flush
	for i := range launches {
		microseconds := 2413669097444 + 20*i
		for depth := range calls {
			name := "<built-in method add of type object at 0x7f978bf3e180>"
			if depth < calls/2 {
				name = fmt.Sprintf("torch/nn/modules/module.py(1783): call_%d_%d", depth, i%1000)
			}
			id := i*calls + depth
			_, _ = fmt.Fprintf(out, pythonEvent, name, microseconds, depth, 19, id, id+1)
		}
	}
	_, _ = out.WriteString(ending)

	testkit.Check(b, out.Flush())
	megabytes = testkit.Must(file.Stat())(b).Size() / 1e6
	testkit.Check(b, file.Close())
	return path, megabytes
}
