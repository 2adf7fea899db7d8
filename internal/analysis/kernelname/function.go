package kernelname

import "strings"

// Function returns the bare name of a host's function, without scopes, template arguments or parameters.
// A symbol that is not C++'s stays as it is.
func Function(symbol string) string {
	if !isMangled(symbol) {
		return symbol
	}
	original, _, _ := strings.Cut(symbol, ".") // an optimiser's copy has a suffix, such as .constprop.0
	return lastWord(parse(readable(original)).name)
}
