package host

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"irlab/internal/base/diag"
)

// Go cannot recover from a failed allocation, so work must be stopped before it comes to one.
// Work that polls is stopped when the heap passes a bound. Reading a module does not poll, and is
// refused beforehand, from the size of its text.

// processMemory is the bound that a limit on address space sets for the whole process, or 0.
// It is set once, at the start; see [FitAddressSpace].
var processMemory uint64

// WithMemory returns a host whose work may keep at most so many bytes in use.
func (h Host) WithMemory(bytes uint64) Host {
	h.memory = bytes
	return h
}

// Memory returns how many bytes work may keep in use, or 0 if there is no bound.
func (h Host) Memory() uint64 {
	if h.memory == 0 || processMemory == 0 {
		return max(h.memory, processMemory)
	}
	return min(h.memory, processMemory)
}

// OutOfMemory is the error of work that would pass the bound on memory.
type OutOfMemory struct{ Bound uint64 }

func (e OutOfMemory) Error() string {
	return fmt.Sprintf("this needs more memory than the %s that irlab may use here", humanize.IBytes(e.Bound))
}

// What a text costs to read, verify and print, in bytes: for each of its own, for each line, and
// for each operand or element after the first.
const (
	costOfByte  = 3
	costOfLine  = 300
	costOfComma = 60
)

// Afford refuses a text whose module would not fit in memory.
func (h Host) Afford(src *diag.Source) error {
	if h.Memory() == 0 {
		return nil
	}
	cost := costOfByte*len(src.Text) + costOfLine*strings.Count(src.Text, "\n") + costOfComma*strings.Count(src.Text, ",")
	return h.afford(src.Name, uint64(cost))
}

func (h Host) afford(name string, cost uint64) error {
	if bound := h.Memory(); bound != 0 && cost > bound {
		return diag.Errorf(diag.Pos{}, "%s is too large: %v", name, OutOfMemory{bound})
	}
	return nil
}

// A heapWatch tells when the heap has passed a bound. From then on it keeps saying so.
type heapWatch struct {
	bound uint64

	mutex    sync.Mutex
	lastLook time.Time
	passed   bool
}

func (w *heapWatch) err() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.passed && time.Since(w.lastLook) > time.Millisecond {
		// Garbage is not held against the work. The margin keeps collections from following each other closely.
		if HeapInUse() > w.bound+w.bound/8 {
			runtime.GC()
			w.passed = HeapInUse() > w.bound
		}
		w.lastLook = time.Now()
	}
	if w.passed {
		return OutOfMemory{w.bound}
	}
	return nil
}

// HeapInUse returns the bytes in all objects, with the garbage that has not been collected yet.
func HeapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
