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
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
)

type service struct {
	web *web.FlagConfig
	pipelineOptions
	drainer
	devices        *devices
	sidecar, drain bool
	qudaDir        string
	lastScrape     time.Duration
}

func serve(cmd *kingpin.CmdClause) action {
	s := &service{web: &web.FlagConfig{
		WebListenAddresses: cmd.Flag("web.listen-address", "Where to serve /metrics. Repeatable.").Default(":9400").Strings(),
		WebConfigFile:      cmd.Flag("web.config.file", "A file that turns on TLS or authentication.").PlaceHolder("FILE").Envar("DCGM_EXPORTER_WEB_CONFIG_FILE").String(),
		WebSystemdSocket:   cmd.Flag("web.systemd-socket", "Take the socket from systemd.").Bool(),
	}}
	cmd.Flag("web-config-file", "").Hidden().StringVar(s.web.WebConfigFile)
	address := cmd.Flag("address", "dcgm-exporter's name for --web.listen-address.").Short('a').Envar("DCGM_EXPORTER_LISTEN").String()
	cmd.Flag("drain", "Drain workloads' log files. --no-drain leaves only the devices.").Default("true").BoolVar(&s.drain)
	cmd.Flag("dir", "The folder of log files.").Default(gpulog.DefaultDir()).StringVar(&s.dir)
	s.intervalFlag(cmd)
	cmd.Flag("sidecar", "Read no devices, outlive any fault in the settings, and wait for a last scrape.").BoolVar(&s.sidecar)
	cmd.Flag("last-scrape", "With --sidecar, how long to wait at the end for a scrape of what is new.").Default("20s").DurationVar(&s.lastScrape)
	cmd.Flag("quda.dir", "A QUDA_RESOURCE_PATH to follow.").PlaceHolder("DIR").StringVar(&s.qudaDir)
	s.metrics, s.linesTo = metricFlags(cmd, 128), os.Stdout
	cmd.Flag("series.expiry", "How long an idle series stays after a scrape has shown it.").Default("10m").DurationVar(&s.metrics.Expiry)
	s.budgetFlags(cmd)
	s.outputs.flags(cmd)
	s.devices = deviceFlags(cmd)
	s.devices.clusterFlags(cmd)
	return func(log *slog.Logger) error {
		if *address != "" {
			*s.web.WebListenAddresses = []string{*address}
		}
		return s.serve(log)
	}
}

func (s *service) serve(log *slog.Logger) error {
	ctx, stop := context.WithCancel(untilSignal())
	defer stop()
	log.Info("Starting gpu-exporter", "version", version.Version)
	if err := s.outputs.open(); err != nil && !s.sidecar {
		return err
	} else if err != nil {
		log.Error("Going on without a file", "cause", err)
	}
	if s.sidecar {
		s.metrics.Workload = os.Getenv("GPULOG_WORKLOAD")
	}
	p := newPipeline(&s.pipelineOptions, log)
	if !s.sidecar {
		if err := s.devices.start(ctx, p, log); err != nil {
			return err
		}
	}
	var sources sync.WaitGroup
	if s.drain {
		if err := s.open(log); err != nil {
			log.Warn("No workload metrics until the folder can be used; --dir chooses another", "cause", err)
		} else {
			log.Info("Draining", "dir", s.dir)
		}
		p.registry.MustRegister(s.collector())
		sources.Go(func() { s.run(ctx, p, log) })
	}
	if s.qudaDir != "" {
		sources.Go(func() { (&quda.Follower{Dir: s.qudaDir, Sink: p, Log: log}).Run(ctx, time.Second) })
	}
	handler, served := server.New(p, log), make(chan error, 1)
	serving, stopServing := context.WithCancel(context.Background())
	defer stopServing()
	go func() { served <- listen(serving, handler, s.web, s.sidecar, log); stop() }()

	<-ctx.Done()
	waiting, stopWaiting := context.WithTimeout(context.Background(), s.lastScrape)
	defer stopWaiting()
	sources.Wait()
	err := p.close(log, flushTime)
	if s.sidecar && !p.fed.IsZero() {
		handler.AwaitScrape(waiting, p.fed)
	}
	stopServing()
	s.devices.stop()
	return errors.Join(err, <-served)
}
