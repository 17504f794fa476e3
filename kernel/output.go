package kernel

import (
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"irlab/internal/view"
	"irlab/internal/view/ipynb"
)

// What a cell may send. Jupyter's server drops output that comes faster than 1,000 messages a
// second, and a browser stalls long before a program runs out of things to say.
const (
	flushDelay     = 50 * time.Millisecond
	maxStreamBytes = 16 << 20
	maxSwitches    = 200 // between stdout and stderr; after that, a batch has one message for each
)

// A destination takes a cell's output in batches.
type destination interface {
	stream(name, text string)
	display(ipynb.Bundle)
}

// output gathers what a cell prints and shows. Results that follow each other become one output,
// and so does a program's text; what has waited for flushDelay is sent.
type output struct {
	to destination

	mu               sync.Mutex
	views            view.Group // these wait, or else the chunks do
	chunks           []chunk
	partial          map[string][]byte // the start of a character, by stream
	timer            *time.Timer
	written, dropped int
	switches         int
}

type chunk struct {
	stream string
	text   []byte
}

// show adds a command's result.
func (o *output) show(v view.View) {
	if v == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sendChunks()
	o.views = append(o.views, v)
	o.schedule()
}

// writer returns the stream "stdout" or "stderr".
func (o *output) writer(stream string) io.Writer { return streamWriter{o, stream} }

type streamWriter struct {
	o      *output
	stream string
}

func (w streamWriter) Write(p []byte) (int, error) {
	o := w.o
	o.mu.Lock()
	defer o.mu.Unlock()
	kept := p[:min(len(p), maxStreamBytes-o.written)]
	o.written += len(kept)
	o.dropped += len(p) - len(kept)
	if len(kept) > 0 {
		o.sendViews()
		c := o.chunkFor(w.stream)
		c.text = append(c.text, kept...)
		o.schedule()
	}
	return len(p), nil
}

func (o *output) chunkFor(stream string) *chunk {
	n := len(o.chunks)
	switch {
	case n > 0 && o.chunks[n-1].stream == stream:
		return &o.chunks[n-1]
	case n > 1 && o.switches >= maxSwitches:
		return &o.chunks[n-2]
	case n > 0:
		o.switches++
	}
	o.chunks = append(o.chunks, chunk{stream: stream})
	return &o.chunks[n]
}

func (o *output) schedule() {
	if o.timer == nil {
		o.timer = time.AfterFunc(flushDelay, o.flush)
	}
}

// flush sends all that waits.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stopTimer()
	o.sendViews()
	o.sendChunks()
}

func (o *output) stopTimer() {
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
}

func (o *output) sendViews() {
	if len(o.views) == 0 {
		return
	}
	for _, b := range ipynb.Bundles(o.views) {
		o.to.display(b)
	}
	o.views = nil
}

// sendChunks holds back a character that is not whole yet, since JSON could not carry it.
func (o *output) sendChunks() {
	for _, c := range o.chunks {
		text := append(o.partial[c.stream], c.text...)
		whole := len(text)
		for i := whole - 1; i >= max(whole-utf8.UTFMax, 0); i-- {
			if utf8.RuneStart(text[i]) {
				if !utf8.FullRune(text[i:]) {
					whole = i
				}
				break
			}
		}
		if o.partial == nil {
			o.partial = map[string][]byte{}
		}
		o.partial[c.stream] = text[whole:]
		if whole > 0 {
			o.to.stream(c.stream, string(text[:whole]))
		}
	}
	o.chunks = nil
}

// finish sends all that waits, except the last result, which it returns.
func (o *output) finish() ipynb.Bundle {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stopTimer()
	o.sendChunks()
	for _, stream := range []string{"stdout", "stderr"} {
		if rest := o.partial[stream]; len(rest) > 0 {
			o.to.stream(stream, string(rest))
		}
	}
	if o.dropped > 0 {
		o.to.stream("stderr", fmt.Sprintf("\n[a cell shows 16 MiB of a program's output; %d more bytes were left out]\n", o.dropped))
	}
	bundles := ipynb.Bundles(o.views)
	o.views = nil
	if len(bundles) == 0 {
		return ipynb.Bundle{}
	}
	last := len(bundles) - 1
	for _, b := range bundles[:last] {
		o.to.display(b)
	}
	return bundles[last]
}

type stream struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type display struct {
	Data     ipynb.Bundle `json:"data"`
	Metadata struct{}     `json:"metadata"`
}

type executeResult struct {
	display
	Count int `json:"execution_count"`
}

// publisher is the destination that sends output to the clients.
type publisher struct {
	k      *Kernel
	parent *request
	silent bool
}

func (p publisher) stream(name, text string) {
	if !p.silent {
		publish(p.k, p.parent, "stream", stream{name, text})
	}
}

func (p publisher) display(b ipynb.Bundle) {
	if !p.silent && b != (ipynb.Bundle{}) {
		publish(p.k, p.parent, "display_data", display{Data: b})
	}
}

// result sends a cell's last output, which a notebook shows beside the number of its prompt.
func (p publisher) result(b ipynb.Bundle) {
	if !p.silent && b != (ipynb.Bundle{}) {
		publish(p.k, p.parent, "execute_result", executeResult{display{Data: b}, p.k.count})
	}
}
