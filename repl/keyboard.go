package repl

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"time"
)

// A keyboard stands between the terminal and those who read it: the line editor, and any program
// that is run. It keeps pastes away from the editor, which would take their tabs for completion and
// their CRLFs for two lines.
type keyboard struct {
	chunks <-chan []byte // nil is the end of input, which on a terminal need not be final

	mu      sync.Mutex
	pending []byte
	afterCR bool
	paste   *paste
}

// A paste is text of several lines that arrived at once.
type paste struct {
	text string
	// marked says that the terminal called it a paste. If not, it may be commands typed ahead.
	marked bool
}

const (
	markPastes   = "\x1b[?2004h"
	unmarkPastes = "\x1b[?2004l"
	pasteStart   = "\x1b[200~"
	pasteEnd     = "\x1b[201~"

	burstGap  = 50 * time.Millisecond // silence that ends a paste which has no marks
	markedGap = 2 * time.Second       // the same for one whose closing mark never comes
)

// readChunks delivers what r gives as it comes, and nil each time that it gives nothing.
func readChunks(r io.Reader) <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		for {
			buffer := make([]byte, 4096)
			if n, _ := r.Read(buffer); n > 0 {
				chunks <- buffer[:n]
			} else {
				chunks <- nil
			}
		}
	}()
	return chunks
}

// more waits a while for further input, and reports whether any came.
func (k *keyboard) more(gap time.Duration) bool {
	select {
	case chunk := <-k.chunks:
		k.pending = append(k.pending, chunk...)
		return chunk != nil
	case <-time.After(gap):
		return false
	}
}

// Read gives the line editor its keys, up to the end of a line at most. For a paste of several
// lines it gives only Enter, and keeps the text for takePaste.
func (k *keyboard) Read(p []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		if len(k.pending) == 0 {
			k.pending = <-k.chunks
			if k.pending == nil {
				return 0, io.EOF
			}
		}
		if k.afterCR && k.pending[0] == '\n' {
			k.pending = k.pending[1:]
		}
		k.afterCR = false
		if k.gatherPaste() {
			return copy(p, "\r"), nil
		}
		if n := k.keys(p); n > 0 {
			return n, nil
		}
	}
}

// gatherPaste takes a paste off the front of the input, and reports whether it had several lines.
// One of a single line is put back as keys.
func (k *keyboard) gatherPaste() bool {
	if len(k.pending) > 2 && len(k.pending) < len(pasteStart) && bytes.HasPrefix([]byte(pasteStart), k.pending) {
		k.more(burstGap)
	}
	var text []byte
	marked := bytes.HasPrefix(k.pending, []byte(pasteStart))
	if marked {
		for searched := 0; !bytes.Contains(k.pending[searched:], []byte(pasteEnd)); {
			searched = len(k.pending) - len(pasteEnd)
			if !k.more(markedGap) {
				break
			}
		}
		text, k.pending, _ = bytes.Cut(k.pending[len(pasteStart):], []byte(pasteEnd))
	} else {
		if !bytes.ContainsAny(bytes.TrimRight(k.pending[:textLength(k.pending)], "\r\n"), "\r\n") {
			return false
		}
		for n := 0; textLength(k.pending[n:]) == len(k.pending[n:]); {
			n = len(k.pending)
			if !k.more(burstGap) {
				break
			}
		}
		n := textLength(k.pending)
		text, k.pending = k.pending[:n], k.pending[n:]
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text))
	if !strings.Contains(lines, "\n") {
		k.pending = append([]byte(editable(lines)), k.pending...)
		return false
	}
	k.paste = &paste{lines, marked}
	k.afterCR = bytes.HasSuffix(text, []byte("\r"))
	return true
}

func isControl(c byte) bool { return c < ' ' && c != '\t' && c != '\r' && c != '\n' || c == 0x7f }

// textLength returns how much of input comes before the first key that edits.
func textLength(input []byte) int {
	for i, c := range input {
		if isControl(c) {
			return i
		}
	}
	return len(input)
}

// editable turns pasted text into what the editor will not take for keys of its own.
func editable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, text)
}

// keys moves input into p, up to the end of a line or the start of a paste.
func (k *keyboard) keys(p []byte) (n int) {
	for n < len(p) && n < len(k.pending) && (n == 0 || !bytes.HasPrefix(k.pending[n:], []byte(pasteStart[:3]))) {
		c := k.pending[n]
		// A tab that came with text after it was pasted, and is not a wish for completion.
		if after := bytes.TrimLeft(k.pending[n:], "\t"); c == '\t' && len(after) > 0 && after[0] >= ' ' && (n == 0 || after[0] != '(' && after[0] != ' ') {
			c = ' '
		}
		p[n] = c
		n++
		if c == '\r' || c == '\n' {
			k.afterCR = c == '\r'
			break
		}
	}
	k.pending = k.pending[n:]
	return n
}

// takePaste returns the paste that ended the editor's last line, or nil.
func (k *keyboard) takePaste() *paste {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.paste
	k.paste = nil
	return p
}

// Close lets the keyboard serve as the editor's input.
func (*keyboard) Close() error { return nil }

// A programInput is the keyboard as a running program's standard input. A read gives up when ctx ends.
type programInput struct {
	*keyboard
	ctx context.Context
}

func (in programInput) Read(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.pending) == 0 {
		select {
		case in.pending = <-in.chunks:
		case <-in.ctx.Done():
			return 0, in.ctx.Err()
		}
	}
	if in.pending == nil {
		return 0, io.EOF
	}
	n := copy(p, in.pending)
	in.pending = in.pending[n:]
	return n, nil
}
