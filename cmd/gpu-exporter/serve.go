package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
)

// service is what the flags of `serve` ask for.
type service struct {
	web          web.FlagConfig
	dcgmAddress  string
	addressGiven bool
	options      pipeline.Options
	drain        bool
	drainer      pipeline.Drainer
	devices      deviceFlags
	qudaDir      string
	sidecar      sidecarFlags
}

func serveCommand(cmd *kingpin.CmdClause) action {
	s := &service{}
	s.options.LinesTo = os.Stdout

	s.defineWebFlags(cmd)
	cmd.Flag("drain", "Drain workloads' log files. --no-drain leaves only the devices.").Default("true").BoolVar(&s.drain)
	cmd.Flag("dir", "The folder of log files.").Default(gpulog.DefaultDir()).StringVar(&s.drainer.Dir)
	drainIntervalFlag(cmd, &s.drainer)
	s.sidecar.define(cmd)
	cmd.Flag("quda.dir", "A QUDA_RESOURCE_PATH to follow.").PlaceHolder("DIR").StringVar(&s.qudaDir)
	metricFlags(cmd, &s.options.Metrics, serviceKernels)
	cmd.Flag("series.expiry",
		"How long an idle series, or an ended workload, stays after a scrape has shown it.").
		Default("10m").DurationVar(&s.options.Metrics.Expiry)
	budgetFlags(cmd, &s.options)
	memoryFlag(cmd)
	fileFlags(cmd, &s.options.Files)
	s.devices.defineForNode(cmd)
	return s.serve
}

func (s *service) defineWebFlags(cmd *kingpin.CmdClause) {
	s.web.WebListenAddresses = cmd.Flag("web.listen-address", "Where to serve /metrics. Repeatable.").
		Default(":9400").IsSetByUser(&s.addressGiven).Strings()
	s.web.WebConfigFile = cmd.Flag("web.config.file", webConfigHelp).
		PlaceHolder("FILE").Envar("DCGM_EXPORTER_WEB_CONFIG_FILE").String()
	s.web.WebSystemdSocket = cmd.Flag("web.systemd-socket", "Take the socket from systemd.").Bool()

	cmd.Flag("web-config-file", "").Hidden().StringVar(s.web.WebConfigFile)
	cmd.Flag("address", "dcgm-exporter's name for --web.listen-address.").
		Short('a').Envar("DCGM_EXPORTER_LISTEN").StringVar(&s.dcgmAddress)
}

func (s *service) serve(log logging) error {
	ctx, stopSources := context.WithCancel(untilSignal())
	defer stopSources()
	log.Info("Starting gpu-exporter", "version", version.Version)
	if err := s.prepare(log.Logger); err != nil {
		return err
	}

	s.options.JobsComeAndGo = !s.sidecar.enabled
	p := newPipeline(s.options, log)
	devices, err := s.devices.start(ctx, p, log.Logger)
	if err != nil {
		s.options.Files.Discard()
		return err
	}
	var sources sync.WaitGroup
	s.startWorkloadSources(ctx, &sources, p, log.Logger)

	// The server outlives the sources, so that a last scrape can get all that they gave.
	handler := p.NewServer()
	if s.workloadsArePrivate() {
		handler.KeepLocal(catalog.Families())
	}
	serving, stopServing := context.WithCancel(context.Background())
	defer stopServing()
	served := make(chan error, 1)
	go func() {
		served <- s.listen(serving, handler, log.Logger)
		stopSources()
	}()

	<-ctx.Done()
	lastScrapeBy := time.Now().Add(s.sidecar.lastScrape)
	sources.Wait()
	devices.Wait()
	closeErr := p.Close(pipeline.FlushTime)
	if s.sidecar.enabled && !p.LastFed().IsZero() {
		handler.AwaitScrape(p.LastFed(), lastScrapeBy, s.sidecar.expected)
	}
	stopServing()
	devices.AwaitDriver()
	return errors.Join(closeErr, <-served)
}

// workloadsArePrivate reports that the folder is the user's own, and that nothing has asked to serve it to other hosts.
func (s *service) workloadsArePrivate() bool {
	ownFolder := os.Getenv("GPULOG_DIR") == "" && s.drainer.Dir == gpulog.DefaultDir()
	webIsSetUp := s.addressGiven || s.dcgmAddress != "" || *s.web.WebConfigFile != "" || *s.web.WebSystemdSocket
	return s.drain && ownFolder && !webIsSetUp && !s.sidecar.enabled
}

// prepare applies the flags that change others, and creates the output files.
func (s *service) prepare(log *slog.Logger) error {
	if s.dcgmAddress != "" {
		*s.web.WebListenAddresses = []string{s.dcgmAddress}
	}
	if !s.sidecar.enabled {
		if err := pipeline.CheckListen(&s.web); err != nil {
			return err
		}
		return s.options.Files.Open()
	}

	if err := s.options.Files.Open(); err != nil {
		log.Error("Going on without a file", "cause", err)
	}
	s.devices.enabled = false
	s.drainer.Workload = os.Getenv("GPULOG_WORKLOAD")
	s.options.Metrics.Workload = s.drainer.Workload
	return nil
}

func (s *service) startWorkloadSources(
	ctx context.Context, sources *sync.WaitGroup, p *pipeline.Pipeline, log *slog.Logger,
) {
	if s.drain {
		if err := s.drainer.Open(log); err != nil {
			log.Warn("No workload metrics until the folder can be used; --dir chooses another", "cause", err)
		} else {
			log.Info("Draining", "dir", s.drainer.Dir)
		}
		p.RegisterDrainer(&s.drainer)
		sources.Go(func() { s.drainer.Run(ctx, p, log) })
	}
	if s.qudaDir != "" {
		follower := &quda.Follower{Dir: s.qudaDir, Sink: p, Log: log}
		sources.Go(func() { follower.Run(ctx, time.Second) })
	}
}

func (s *service) listen(ctx context.Context, handler *server.Server, log *slog.Logger) error {
	if s.sidecar.enabled {
		s.sidecar.listen(ctx, handler, &s.web, log)
		return nil
	}
	return pipeline.Listen(ctx, handler, &s.web, log)
}
