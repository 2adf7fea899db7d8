// Package identifier spells Go's names as C and JSON do.
package identifier

import (
	"strings"
	"unicode"
)

// Snake turns "DeviceTime" into "device_time", and "GPUEnergy" into "gpu_energy".
func Snake(name string) string {
	letters := []rune(name)
	var out strings.Builder
	for i, letter := range letters {
		if startsWord(letters, i) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(letter))
	}
	return out.String()
}

// startsWord reports whether a word other than the first starts at letters[i].
func startsWord(letters []rune, i int) bool {
	if i == 0 || !unicode.IsUpper(letters[i]) {
		return false
	}
	afterWord := !unicode.IsUpper(letters[i-1])
	beforeLower := i+1 < len(letters) && unicode.IsLower(letters[i+1])
	return afterWord || beforeLower
}
