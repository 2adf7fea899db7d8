// Package view holds old names.
//
// MOVED: use packages totals and terminal
package view

import (
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// MOVED: use totals.Totals, terminal.Screen and terminal.Run
type (
	Totals = totals.Totals
	Screen = terminal.Screen
	Run    = terminal.Run
)

// MOVED: use totals.New, and the same names in package terminal
var (
	NewTotals = totals.New
	ScreenOf  = terminal.ScreenOf
	Summary   = terminal.Summary
	Live      = terminal.Live
	Compare   = terminal.Compare
)
