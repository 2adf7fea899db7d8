package agent

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const ms = time.Millisecond

// forward has layers that use some kernels once and one twice, between kernels that the model uses once.
func (p *program) forward(layers int) {
	p.kernels("embed", 5)
	for range layers {
		p.kernel("norm")
		p.kernels("attention", 9)
		p.kernel("norm")
		p.kernels("mlp", 4)
	}
	p.kernels("head", 5)
}

func (p *program) token(layers int) {
	p.forward(layers)
	p.item()
}

func (p *program) forwardAndBackward(layers int) {
	p.forward(layers)
	for range layers {
		p.kernels("backward", 30)
	}
}

func (p *program) train(layers int) {
	p.forwardAndBackward(layers)
	p.kernels("optimizer", 8)
}

func (p *program) fedTraining(int) {
	p.upload("batch")
	p.train(8)
}

func (p *program) accumulate(microBatches int) {
	for range microBatches {
		p.upload("batch")
		p.forwardAndBackward(6)
	}
	p.kernels("optimizer", 60)
}

const (
	inModule   = "run.py:9 <module>; +torch/nn/modules/module.py:1786 Module._call_impl"
	inGenerate = inModule + "; +transformers/generation/utils.py:2564 GenerationMixin.generate"
)

// route has layers that each wait for their choice of experts.
func (p *program) route(layers, experts int) {
	p.kernels("embed", 5)
	for range layers {
		p.kernels("attention", 20)
		p.at(inModule, p.item)
		for range experts {
			p.kernels("expert", 9)
			p.at(inModule, p.synchronise)
		}
	}
	p.kernels("head", 5)
}

// offload has layers that each fetch their weights.
func (p *program) offload(layers int) {
	p.kernels("embed", 5)
	for range layers {
		p.at(inModule, func() { p.upload("weights") })
		p.kernels("layer", 20)
	}
	p.kernels("head", 5)
}

// Each case returns the time of a step by its own clock, and how many it has made.
var rhythmCases = map[string]func(p *program) (step time.Duration, steps int){
	"tokens of 16 layers": func(p *program) (time.Duration, int) {
		return p.timed(800, func(int) { p.token(16) }), 800
	},
	"tokens of 126 layers": func(p *program) (time.Duration, int) {
		return p.timed(150, func(int) { p.token(126) }), 150
	},
	"layers that wait": func(p *program) (time.Duration, int) {
		return p.timed(500, func(int) {
			p.route(24, 2)
			p.synchronise()
		}), 500
	},
	"layers that wait for each of 64 experts": func(p *program) (time.Duration, int) {
		return p.timed(100, func(int) {
			p.route(16, 64)
			p.synchronise()
		}), 100
	},
	"layers that are fetched slowly": func(p *program) (time.Duration, int) {
		p.hostCost = 5 * ms
		return p.timed(60, func(int) {
			p.offload(32)
			p.synchronise()
		}), 60
	},
	"a module that generates 32 tokens": func(p *program) (time.Duration, int) {
		return p.timed(30, func(int) {
			p.kernels("prompt", 40)
			for range 32 {
				p.at(inGenerate, func() { p.token(16) })
			}
		}) / 32, 960
	},
	"a prefill every 32 tokens": func(p *program) (time.Duration, int) {
		return p.timed(960, func(i int) {
			if i%32 == 0 {
				p.kernels("prompt", 40)
			}
			p.token(16)
		}), 960
	},
	"an eager prefill among tokens in a graph": func(p *program) (time.Duration, int) {
		return p.timed(1280, func(i int) {
			if i%32 == 0 {
				p.forward(40)
			} else {
				p.graph("model")
			}
			p.sleep(2 * ms)
			p.kernels("sample", 6)
			p.item()
		}), 1280
	},
	"sizes that drift as a cache grows": func(p *program) (time.Duration, int) {
		return p.timed(1500, func(i int) {
			p.kernels(fmt.Sprintf("mask%d.", i%300/100), 3)
			p.token(16)
		}), 1500
	},
	"piecewise graphs": func(p *program) (time.Duration, int) {
		return p.timed(4000, func(int) {
			for layer := range 33 {
				p.graph(fmt.Sprint("piece", layer))
				p.kernel("attention")
			}
		}), 4000
	},
	"training that never waits": func(p *program) (time.Duration, int) {
		return p.timed(900, func(int) { p.train(6) }), 900
	},
	"logging every 100 steps": func(p *program) (time.Duration, int) {
		return p.timed(1000, func(i int) {
			p.train(6)
			if i%100 == 99 {
				p.kernels("metric", 10)
				p.item()
			}
		}), 1000
	},
	"a host that runs 100 graphs ahead": func(p *program) (time.Duration, int) {
		p.deviceCost = 100 * ms
		return p.timed(1000, func(i int) {
			p.graph("step")
			if i%100 == 99 {
				p.item()
			}
		}), 1000
	},
	"a host that runs ahead by a full queue": func(p *program) (time.Duration, int) {
		p.deviceCost = 250 * time.Microsecond
		return p.timed(500, func(int) {
			p.graph("step")
			p.kernels("fusion", 20)
		}), 500
	},
	"a kernel twice a step at nearly equal distances": func(p *program) (time.Duration, int) {
		return p.timed(600, func(int) {
			p.kernel("twice")
			p.kernels("first", 100)
			p.item()
			p.kernel("twice")
			p.kernels("second", 104)
			p.item()
			p.sleep(2 * ms)
		}), 600
	},
	"item in a loop, after a graph": func(p *program) (time.Duration, int) {
		return p.timed(200, func(int) {
			p.graph("step")
			p.sleep(12 * ms)
			for range 162 {
				p.kernel("norm")
				p.item()
			}
		}), 200
	},
	"two micro-batches are one step": func(p *program) (time.Duration, int) {
		return p.timed(400, func(int) { p.accumulate(2) }), 400
	},
	"each of eight micro-batches is a step": func(p *program) (time.Duration, int) {
		return p.timed(100, func(int) { p.accumulate(8) }) / 8, 800
	},
	"a loader that delivers 16 batches at once": func(p *program) (time.Duration, int) {
		return p.timed(641, func(i int) {
			if i%16 == 15 {
				p.sleep(3 * time.Second)
			}
			p.fedTraining(i)
		}), 641
	},
	"steps of 100 µs": func(p *program) (time.Duration, int) {
		return p.timed(25000, func(int) { p.kernels("stencil", 10) }), 25000
	},
	"steps of a minute": func(p *program) (time.Duration, int) {
		p.hostCost = 10 * ms
		return p.timed(12, func(int) { p.train(126) }), 12
	},
	"a checkpoint": func(p *program) (time.Duration, int) {
		p.timed(500, p.fedTraining)
		for range 300 {
			p.item()
		}
		p.sleep(20 * time.Second)
		return p.timed(500, p.fedTraining), 1000
	},
	"a pause with no launches": func(p *program) (time.Duration, int) {
		p.timed(500, p.fedTraining)
		p.sleep(20 * time.Second)
		return p.timed(500, p.fedTraining), 1000
	},
	"a short evaluation every 200 steps": func(p *program) (step time.Duration, steps int) {
		for range 5 {
			step = p.timed(200, p.fedTraining)
			p.timed(40, func(int) {
				p.kernels("evaluate", 100)
				p.sleep(10 * ms)
			})
		}
		return step, 1000
	},
	"a server that is mostly idle": func(p *program) (step time.Duration, steps int) {
		for request := range 20 {
			p.sleep(time.Duration(1+request%7) * time.Second)
			p.kernels("prompt", 40)
			step = p.timed(50, func(int) { p.token(16) })
		}
		return step, 1000
	},
	"autotuning first": func(p *program) (time.Duration, int) {
		p.autotune()
		return p.timed(700, p.fedTraining), 700
	},
}

// autotune times each of many candidates a few times, between the same checks.
func (p *program) autotune() {
	for candidate := range 60 {
		p.sleep(50 * ms)
		for range 20 {
			p.kernel("redzone")
			p.kernel(fmt.Sprint("candidate", candidate))
			p.kernel("compare")
			p.sleep(ms)
			p.item()
		}
	}
}

func TestStepsAreThoseOfTheProgramsOwnClock(t *testing.T) {
	for name, run := range rhythmCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProgram()
			wantStep, wantSteps := run(p)
			steps, mean := stepsIn(totalsOf(t, p.batches(t)))
			testkit.Near(t, "a step's seconds", mean, wantStep.Seconds(), 0.02)

			const beforeTheRhythm = 2
			testkit.Near(t, "steps", steps+beforeTheRhythm, float64(wantSteps), 0.04)
		})
	}
}

func TestNoRhythmNoFigure(t *testing.T) {
	randomly := func(kernels int) func(*program) {
		return func(p *program) {
			random := rand.New(rand.NewPCG(1, 2))
			p.timed(100000, func(int) {
				p.kernel(fmt.Sprint(random.IntN(kernels)))
				p.sleep(time.Duration(random.IntN(200)) * time.Microsecond)
				if random.IntN(4) == 0 {
					p.item()
				}
			})
		}
	}
	for name, run := range map[string]func(*program){
		"two kernels at random":  randomly(2),
		"many kernels at random": randomly(200),
		"autotuning":             (*program).autotune,
		"loading weights": func(p *program) {
			p.hostCost = 20 * ms
			p.timed(126, func(int) {
				for _, tensor := range []string{"attention", "up", "down"} {
					p.upload(tensor)
					p.synchronise()
					p.kernel("cast " + tensor)
				}
			})
		},
		"the layers of one slow pass": func(p *program) {
			p.hostCost = 10 * ms
			p.forward(126)
		},
		"one kernel over and over": func(p *program) { p.timed(200000, func(int) { p.kernel("same") }) },
		"a short loop":             func(p *program) { p.timed(100, p.fedTraining) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProgram()
			run(p)
			all := totalsOf(t, p.batches(t))
			_, hasSteps := all.Sum("gpu_workload_inferred_steps_total")
			_, hasWarmUp := all.Steady()
			testkit.Equal(t, "has steps", hasSteps, false)
			testkit.Equal(t, "has a warm-up", hasWarmUp, false)
		})
	}
}

func TestARhythmThatChangesIsFollowed(t *testing.T) {
	t.Parallel()
	p := newProgram()
	p.timed(1000, p.fedTraining)
	p.timed(3000, func(int) { p.token(12) })
	followed := len(p.elapsed)
	want := p.timed(1000, func(int) { p.token(12) })

	batches := p.batches(t)
	steps, mean := stepsIn(totalsOf(t, batches))
	stepsBefore, meanBefore := stepsIn(totalsOf(t, batches[:followed]))
	testkit.Near(t, "all steps", steps, 5000, 0.01)
	later := (steps*mean - stepsBefore*meanBefore) / (steps - stepsBefore)
	testkit.Near(t, "a later step's seconds", later, want.Seconds(), 0.02)
}

func TestThreadsThatShareStrataWriteOnlyValidRhythms(t *testing.T) {
	t.Parallel()
	records := playUnit(t, "share_strata", &newProgram().script)
	var intervals uint64
	for _, r := range records.Rhythms {
		intervals += uint64(r.Alike) + uint64(r.Broken)
	}
	const launches = 4 * 200000
	testkit.Equal(t, "no sum has wrapped round", intervals <= 2*launches, true)
}
