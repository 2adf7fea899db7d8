// Package page opens the real binary's page in Chromium.
package page

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// The widths of a desktop's window and of a phone.
const (
	wide   = 1400
	narrow = 375
)

// patience is for a machine that runs many tests at once.
const patience = 2 * time.Minute

// tab is a page in a browser of its own. The test fails if the page complains on its console.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu        sync.Mutex
	requested []string
}

func open(t *testing.T, url string, width int64) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, giveUp := context.WithTimeout(context.Background(), patience)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)

	b := &tab{t: t, ctx: ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		giveUp()
		listening.Wait()
	})
	b.listen(&listening)
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(url))
	return b
}

func (b *tab) listen(listening *sync.WaitGroup) {
	messages := chromedp.Console(b.ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.t.Errorf("on the console: %s", message)
		}
	})

	requests := chromedp.Events(b.ctx, network.RequestWillBeSent)
	listening.Go(func() {
		for event, err := range requests {
			if err != nil {
				return
			}
			b.mu.Lock()
			b.requested = append(b.requested, event.Request.URL)
			b.mu.Unlock()
		}
	})
}

// requests returns the addresses that have been asked for, that of the page included.
func (b *tab) requests() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Join(b.requested, " ")
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Check(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	return testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...))))(b.t)
}

// texts returns those of the elements that match a selector and can be seen.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	const script = `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText.trim())`
	return evaluate[[]string](b, script, selector)
}

// text joins [tab.texts], with one space between words.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return words(strings.Join(b.texts(selector), " "))
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) typeInto(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// await waits until the elements that match a selector have some text.
func (b *tab) await(selector, text string) {
	b.t.Helper()
	testkit.Eventually(b.t, selector+" to have "+text, func() bool { return strings.Contains(b.text(selector), text) })
}

// frameLabels selects the flame graph's.
const frameLabels = "#flame .d3-flame-graph-label"

func recording(folder, name string) string {
	return testkit.Path("testdata", folder, name+".gpulog.gz")
}

func dump(t *testing.T, format string, args ...string) string {
	return testkit.Output(t, e2e.Command(t, nil, append([]string{"dump", "--format", format}, args...)...))
}

// pageOf returns the address of a file with the page of some recordings.
func pageOf(t *testing.T, args ...string) string {
	return "file://" + testkit.File(t, "gpu.html", dump(t, "html", args...))
}
