package server

import (
	"github.com/prometheus/common/expfmt"

	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
)

// MOVED: use scrape.Fetch, scrape.ReadText and scrape.WriteText
var (
	Scrape    = scrape.Fetch
	Decode    = scrape.Read
	Text      = expfmt.NewFormat(expfmt.TypeTextPlain)
	WriteText = scrape.WriteText
)
