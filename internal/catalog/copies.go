package catalog

// The further columns of Copies.
const (
	CopyOperations = Seconds + 1 + iota
	PageableOperations
	PageableBytes
	PageableSeconds
)

var copies = Table{
	Labels: []string{"direction"},
	Columns: []Column{
		Count:   counter("gpu_memcpy_bytes_total", "Bytes copied or set."),
		Seconds: timer("gpu_memcpy_seconds_total", "Time of copies and memsets. Light timers estimate it."),

		CopyOperations: counter("gpu_memcpy_operations_total", "Copies and memsets."),

		PageableOperations: optional(counter("gpu_memcpy_pageable_operations_total",
			"Copies to a device or from one whose memory on the host is not pinned. It is absent where that is not known.")),
		PageableBytes:   optional(counter("gpu_memcpy_pageable_bytes_total", "Bytes of those copies.")),
		PageableSeconds: optional(timer("gpu_memcpy_pageable_seconds_total", "Time of those copies on the device.")),
	},
}
