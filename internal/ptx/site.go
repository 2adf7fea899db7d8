package ptx

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// location is a line of the program that the PTX was compiled from. If file is "", it is a line of the PTX.
type location struct {
	file string
	line int
}

// probeFields describes a probe's record, which is two words.
var probeFields = []gpulog.Field{
	{Type: gpulog.Uint64, Count: 1},
	{Type: gpulog.Uint64, Count: 1, Offset: 8},
}

// declareSite adds a global array that holds a probe's entry for the log's dictionary.
// It returns the array's name and its length in words.
func (m *module) declareSite(at location, text string) (symbol string, words int) {
	site := frames.Site{
		File:   cmp.Or(at.file, m.options.Name),
		Line:   uint32(at.line),
		Format: text,
		Level:  uint8(gpulog.Info),
		Kind:   uint8(gpulog.Probe),
		Fields: frames.Words(probeFields),
	}
	site.ID = id(fmt.Sprint(site.File, site.Line, text))

	var values []string
	for _, word := range site.Entry() {
		values = append(values, "0x"+strconv.FormatUint(word, 16))
	}

	m.result.Probes++
	symbol = "gpulog_site" + strconv.Itoa(m.result.Probes)
	declaration := fmt.Sprintf(".global .align 8 .b64 %s[%d] = {%s};\n", symbol, len(values), strings.Join(values, ", "))
	m.sites.add(declaration)
	m.addedBytes += len(declaration)
	return symbol, len(values)
}

// id hashes text to the id of a site or a kernel. It is never 0, which marks a free slot in the device's tables.
func id(texts ...string) uint64 {
	hash := fnv.New64a()
	for _, text := range texts {
		_, _ = hash.Write([]byte(text)) // a hash's Write never fails
	}
	return hash.Sum64() | 1
}
