// Package gpu holds the tests that need a GPU. The script `run` builds and runs them.
// Those that check a time run alone, and the rest side by side.
package gpu
