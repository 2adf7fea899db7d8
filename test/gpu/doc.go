// Package gpu holds the tests that need a GPU. The script `run` builds and runs them, and the programs that they start
// are in programs/. Tests that check a time run alone, and the rest side by side.
package gpu
