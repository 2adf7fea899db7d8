// Draw makes a picture of a dashboard, with Grafana's panel components and a Prometheus's data. It needs Node.js and
// Chromium. From the repository's root:
//
//	npm ci --prefix tools/draw
//	go run ./tools/draw helm/gpu-exporter/dashboards/workload.json workload=train.py >workload.png
//
// This program runs the queries, and picture.js draws their answers.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

var (
	address  = flag.String("prometheus", "http://localhost:9090", "where to query")
	interval = flag.Duration("scrape-interval", 5*time.Second, "that of the Prometheus")
	span     = flag.Duration("range", 10*time.Minute, "how far back the graphs go")
	expand   = flag.Bool("expand", false, "open the collapsed rows")
	width    = flag.Int("width", 1400, "of the picture, in pixels")
	height   = flag.Int("height", 0, "where to cut the picture off, in pixels")
)

// scene is the input of picture.js.
type scene struct {
	Dashboard json.RawMessage        `json:"dashboard"`
	Variables map[string]string      `json:"variables"`
	Answers   map[int][]model.Matrix `json:"answers"` // by the panel's id
	From      int64                  `json:"from"`    // these three are in milliseconds
	To        int64                  `json:"to"`
	Step      int64                  `json:"step"`
	Expand    bool                   `json:"expand"`
	Width     int                    `json:"width"`
	Height    int                    `json:"height"`
}

func main() {
	flag.Parse()
	if err := draw(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func draw(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: draw [FLAGS] DASHBOARD.json [VARIABLE=VALUE...] >PICTURE.png")
	}
	chosen := map[string]string{}
	for _, setting := range args[1:] {
		name, value, _ := strings.Cut(setting, "=")
		chosen[name] = value
	}

	s, err := query(args[0], chosen)
	if err != nil {
		return err
	}
	input, err := json.Marshal(s)
	if err != nil {
		return err
	}

	node := exec.Command("node", "tools/draw/picture.js")
	node.Stdin = bytes.NewReader(input)
	node.Stdout = os.Stdout
	node.Stderr = os.Stderr
	return node.Run()
}

func query(path string, chosen map[string]string) (*scene, error) {
	dashboard, err := grafana.Read(path)
	if err != nil {
		return nil, err
	}
	source := grafana.Source{URL: *address, ScrapeInterval: *interval, End: time.Now().Truncate(time.Second), Range: *span}
	view, err := source.Open(dashboard, chosen)
	if err != nil {
		return nil, err
	}

	s := &scene{
		Variables: view.Values,
		Answers:   map[int][]model.Matrix{},
		From:      source.End.Add(-source.Range).UnixMilli(),
		To:        source.End.UnixMilli(),
		Step:      source.Step().Milliseconds(),
		Expand:    *expand,
		Width:     *width,
		Height:    *height,
	}
	for _, panel := range dashboard.AllPanels() {
		s.Answers[panel.ID], err = view.Answer(panel)
		if err != nil {
			return nil, err
		}
	}
	s.Dashboard, err = os.ReadFile(path)
	return s, err
}
