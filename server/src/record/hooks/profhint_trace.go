// Keeps the execution trace of a test cheap. An overlay adds this file to a package that only the
// main function of a test imports, so none of the user's packages is built anew.
//
// Go traces every switch of goroutines, which can double the time of a test that does little else.
// When the trace grows too fast it is paused. During the pause it is started and at once stopped
// now and then, which writes where each goroutine stands: a sample. All go to the same file.
//
// Timers drive this, since a test that looks for leaks would find a goroutine of ours.

package testdeps

import (
	"os"
	"runtime/trace"
	"strings"
	"time"
)

const (
	profhintTick = 20 * time.Millisecond
	// What it costs Go to write one byte of a trace.
	profhintByte = 16 * time.Nanosecond
	// A trace is paused if it takes more than one part in this many of the time.
	profhintPatience = 16
	// With pauses it takes so many times less than that, and so do the samples.
	profhintThrift = 3
	// So much quiet time is saved up for a burst.
	profhintAllowance = 500 * time.Millisecond
)

type profhintTrace struct {
	path string
	file *os.File
	size int64
	// When the time has passed that pays for all tracing so far.
	paid time.Time
}

func init() {
	folder := os.Getenv("PROFHINT_RECORDING")
	for _, word := range os.Args {
		if folder != "" && strings.HasPrefix(word, "-test.trace="+folder) {
			own := profhintTrace{path: strings.TrimPrefix(word, "-test.trace=")}
			time.AfterFunc(profhintTick, own.review)
		}
	}
}

// growth returns how many bytes have been written since it was last asked.
func (t *profhintTrace) growth() int64 {
	before := t.size
	if info, err := os.Stat(t.path); err == nil {
		t.size = info.Size()
	}
	return t.size - before
}

func (t *profhintTrace) review() {
	if earliest := time.Now().Add(-profhintAllowance); t.paid.Before(earliest) {
		t.paid = earliest
	}
	t.paid = t.paid.Add(time.Duration(t.growth()) * profhintByte * profhintPatience)
	if time.Until(t.paid) < profhintTick || !t.open() {
		time.AfterFunc(profhintTick, t.review)
		return
	}
	trace.Stop()
	t.paid = time.Now().Add(profhintThrift * time.Until(t.paid))
	time.AfterFunc(profhintTick, t.sample)
}

func (t *profhintTrace) open() bool {
	if t.file == nil {
		t.file, _ = os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return t.file != nil
}

func (t *profhintTrace) sample() {
	started := time.Now()
	// The test may have begun a trace of its own.
	if trace.Start(t.file) != nil {
		return
	}
	trace.Stop()
	wait := profhintThrift * profhintPatience * time.Since(started)
	if left := time.Until(t.paid); left > profhintTick {
		time.AfterFunc(min(max(wait, profhintTick), left), t.sample)
		return
	}
	t.growth()
	if trace.Start(t.file) == nil {
		time.AfterFunc(profhintTick, t.review)
	}
}
