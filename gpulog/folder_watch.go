package gpulog

import (
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"
)

// watchBuffer is how many events can wait while a drain is under way.
const watchBuffer = 256

// folderWatch tells when a producer touches its file, as it does when the file is new and when its host ring is
// filling, and when a file is removed. Its zero value has nil channels, which leaves only the interval.
type folderWatch struct {
	watcher   *fsnotify.Watcher
	events    <-chan fsnotify.Event
	overflows <-chan error
	changed   bool            // the folder may have changed since it was last listed
	expected  map[string]bool // the logs whose removal loses nothing
}

// start replaces the watch with one on dir, if the system gives one.
func (w *folderWatch) start(dir string) {
	w.stop()
	watcher, err := fsnotify.NewBufferedWatcher(watchBuffer)
	if err != nil {
		return
	}
	if err := watcher.Add(dir); err != nil {
		_ = watcher.Close()
		return
	}
	*w = folderWatch{
		watcher:   watcher,
		events:    watcher.Events,
		overflows: watcher.Errors,
		changed:   true,
		expected:  map[string]bool{},
	}
}

func (w *folderWatch) stop() {
	if w.watcher != nil {
		_ = w.watcher.Close()
	}
	*w = folderWatch{}
}

// expectRemoval notes a log that has a reader, or has been counted as unreadable.
func (w *folderWatch) expectRemoval(name string) {
	if w.watcher != nil {
		w.expected[name] = true
	}
}

// mayHaveChanged reports whether the folder may have changed since the last call.
func (w *folderWatch) mayHaveChanged() bool {
	changed := w.changed
	w.changed = false
	return changed || w.watcher == nil
}

// takeEvents notes all events that wait, so that one drain serves them all.
func (f *Folder) takeEvents() {
	for len(f.watch.events) > 0 {
		f.noteEvent(<-f.watch.events)
	}
}

func (f *Folder) noteEvent(event fsnotify.Event) {
	name := filepath.Base(event.Name)
	isLog := strings.HasSuffix(name, Extension) && event.Name != f.dir.Name()
	if isLog && event.Op == fsnotify.Chmod { // which is how a touch arrives
		return
	}
	f.watch.changed = true

	// A program that has read its own log renames it before it removes it.
	if isLog && event.Has(fsnotify.Remove) && !f.watch.expected[name] && f.files[name] == nil {
		f.countRemoved(name)
	}
	if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
		delete(f.watch.expected, name)
	}
}
