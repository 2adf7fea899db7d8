package catalog

// The further columns of Copies.
const (
	CopyOperations = Seconds + 1 + iota
)

var copies = Table{
	Labels: []string{"direction"},
	Columns: []Column{
		Count:   counter("gpu_memcpy_bytes_total", "Bytes copied or set."),
		Seconds: timer("gpu_memcpy_seconds_total", "Time of copies and memsets. Light timers estimate it."),

		CopyOperations: counter("gpu_memcpy_operations_total", "Copies and memsets."),
	},
}
