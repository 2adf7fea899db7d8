package vectors

import "strings"

// Dictionary is how many names a log takes: first of regions, "PREFIXrequest 0" and so on, and then of kernels.
type Dictionary struct {
	Budget, Prefix   string
	Regions, Kernels int
}

// Dictionaries returns the cases by name.
func Dictionaries() map[string]Dictionary {
	long := strings.Repeat("n", 1000)
	return map[string]Dictionary{
		"short names use up the ids": {Regions: 32767, Kernels: 32768},
		"long ones use up the room":  {Prefix: long, Regions: 3752, Kernels: 3876},
		"or the folder's budget":     {Prefix: long, Budget: "1", Regions: 31, Kernels: 403},
	}
}
