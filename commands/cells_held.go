package commands

import (
	"io"

	"irlab/internal/view"
)

// A heldConsole keeps back the results of an attempt that may yet be dropped. A program's input
// and output cannot wait, so the first of those releases it.
type heldConsole struct {
	to       Console
	waiting  []func()
	released bool
}

func (h *heldConsole) console() Console {
	c := Console{
		Stdout: releasingWriter{h, orDiscard(h.to.Stdout)}, Stderr: releasingWriter{h, orDiscard(h.to.Stderr)},
		Show: h.hold(h.to.Show), Confirm: h.hold(h.to.Confirm), Note: h.hold(h.to.Note),
	}
	if h.to.Stdin != nil {
		c.Stdin = releasingReader{h}
	}
	return c
}

func (h *heldConsole) hold(next func(view.View)) func(view.View) {
	if next == nil {
		return nil
	}
	return func(v view.View) {
		h.waiting = append(h.waiting, func() { next(v) })
		if h.released {
			h.release()
		}
	}
}

func (h *heldConsole) release() {
	for _, show := range h.waiting {
		show()
	}
	h.waiting, h.released = nil, true
}

type releasingWriter struct {
	held *heldConsole
	w    io.Writer
}

func (w releasingWriter) Write(p []byte) (int, error) {
	w.held.release()
	return w.w.Write(p)
}

type releasingReader struct{ held *heldConsole }

func (r releasingReader) Read(p []byte) (int, error) {
	r.held.release()
	return r.held.to.Stdin.Read(p)
}
