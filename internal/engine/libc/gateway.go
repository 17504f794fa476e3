package libc

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"time"

	"irlab/internal/host"
)

// DefaultMaxOutput is the number of bytes that a run may write unless Options say otherwise.
const DefaultMaxOutput = 1 << 30

// Options describe the world that a program sees. The zero value is a world with no input, no
// environment and no reader of the output.
type Options struct {
	// Host has the files and the clock. A restricted one also hides Env.
	Host host.Host

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Env            []string // NAME=value
	Dir            string   // relative paths start here; empty means the current folder

	// Interactive passes standard output on at each line, and before any input or error output.
	// Otherwise it goes in blocks, as from a process that writes to a pipe.
	Interactive bool
	// MaxOutput bounds the bytes written to all streams and files together. Zero means DefaultMaxOutput.
	MaxOutput int64
	// Record keeps every answer from outside, so that Rewind can give them again.
	Record bool
	// Interrupt, once closed, ends a sleep with an Interrupted fault. It may be nil.
	Interrupt <-chan struct{}
}

// Gateway is the library's only way to the outside: streams, files, the clock and the environment.
type Gateway struct {
	opts    Options
	started time.Time
	slept   time.Duration
	skipped time.Duration // sleep that a restricted program was spared
	files   map[int]host.File
	temps   []string

	tape    []answer
	taped   int // its size in bytes
	played  int
	written int64    // bytes in this run, to anywhere
	sent    [3]int64 // bytes in this run, by standard stream
	shown   [3]int64 // the same, for the run that got furthest
}

// answer is the outcome of one request to the outside.
type answer struct {
	n     int64
	data  []byte
	errno errno
}

const (
	answerSize = 48
	maxTape    = 64 << 20
)

// NewGateway returns a gateway, which must be closed.
func NewGateway(opts Options) *Gateway {
	if opts.MaxOutput == 0 {
		opts.MaxOutput = DefaultMaxOutput
	}
	if opts.Host.Restricted() {
		opts.Env = nil
	}
	return &Gateway{opts: opts, started: opts.Host.Now(), files: map[int]host.File{}}
}

// CanRewind reports whether the gateway is recording, and has not given that up as too long.
func (g *Gateway) CanRewind() bool { return g.opts.Record && g.taped <= maxTape }

// Rewind prepares a gateway that CanRewind for the same program to run again from its start, with a new
// Lib. The run gets the same answers, and causes no output or other effect until it passes the
// furthest point reached before.
func (g *Gateway) Rewind() { g.played, g.written, g.sent = 0, 0, [3]int64{} }

// Close closes the files that the program left open, and removes its temporary ones.
func (g *Gateway) Close() error {
	var errs []error
	for _, f := range g.files {
		errs = append(errs, f.Close())
	}
	for _, name := range g.temps {
		errs = append(errs, g.opts.Host.Files().Remove(name))
	}
	clear(g.files)
	g.temps = nil
	return errors.Join(errs...)
}

// ask makes a request, unless the tape already holds its answer.
func (g *Gateway) ask(request func() answer) answer {
	if g.played < len(g.tape) {
		g.played++
		return g.tape[g.played-1]
	}
	a := request()
	if !g.CanRewind() {
		return a
	}
	a.data = bytes.Clone(a.data) // without the unused part of the buffer
	g.tape, g.played = append(g.tape, a), g.played+1
	g.taped += answerSize + len(a.data)
	if !g.CanRewind() {
		g.tape, g.played = nil, 0
	}
	return a
}

func outcome(n int64, err error) answer {
	if err != nil {
		return answer{n: -1, errno: errnoOf(err)}
	}
	return answer{n: n}
}

// onFile makes a request of an open file. The standard streams behave as pipes.
func (g *Gateway) onFile(fd int, request func(host.File) answer) answer {
	return g.ask(func() answer {
		if f := g.files[fd]; f != nil {
			return request(f)
		}
		if 0 <= fd && fd <= 2 {
			return answer{n: -1, errno: espipe}
		}
		return answer{n: -1, errno: ebadf}
	})
}

func (g *Gateway) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(g.opts.Dir, name)
}

func (g *Gateway) mayChange(name string) {
	if g.opts.Host.Restricted() {
		panic(fault(Refused, "a restricted program may not change files, and this one tried to change %q", name))
	}
}

// open returns a new descriptor. The flags are those of package host.
func (g *Gateway) open(name string, flags int, perm fs.FileMode) answer {
	if flags != host.ReadOnly {
		g.mayChange(name)
	}
	return g.ask(func() answer {
		f, err := g.opts.Host.Files().OpenFile(g.path(name), flags, perm)
		if errors.Is(err, host.ErrOutside) {
			panic(fault(Refused, "a restricted program may read only the ordinary files of its own folder, and %q is outside", name))
		}
		return g.adopt(f, err)
	})
}

func (g *Gateway) adopt(f host.File, err error) answer {
	fd := 3
	for g.files[fd] != nil {
		fd++
	}
	if err == nil {
		g.files[fd] = f
	}
	return outcome(int64(fd), err)
}

func (g *Gateway) openTemp() answer {
	g.mayChange("a temporary file")
	return g.ask(func() answer {
		f, path, err := g.opts.Host.TempFile("", "irlab-tmpfile-*")
		if err == nil {
			g.temps = append(g.temps, path)
		}
		return g.adopt(f, err)
	})
}

func (g *Gateway) close(fd int) answer {
	if 0 <= fd && fd <= 2 {
		return answer{}
	}
	return g.onFile(fd, func(f host.File) answer {
		delete(g.files, fd)
		return outcome(0, f.Close())
	})
}

// read returns up to n bytes, and none at the end of the file.
func (g *Gateway) read(fd, n int) answer {
	from := func(r io.Reader) answer {
		if r == nil || n == 0 {
			return answer{}
		}
		buf := make([]byte, n)
		got, err := io.ReadAtLeast(r, buf, 1)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		a := outcome(int64(got), err)
		a.data = buf[:got]
		return a
	}
	if fd == 0 {
		return g.ask(func() answer { return from(g.opts.Stdin) })
	}
	return g.onFile(fd, func(f host.File) answer { return from(f) })
}

// charge counts n bytes of output, and returns how many of them the limit allows.
func (g *Gateway) charge(n int) int {
	n = int(min(int64(n), g.opts.MaxOutput-g.written))
	g.written += int64(n)
	return n
}

func (g *Gateway) overLimit() *Fault {
	return fault(OutputLimit, "the program wrote more than %d bytes", g.opts.MaxOutput)
}

// write sends bytes that have been charged.
func (g *Gateway) write(fd int, b []byte) answer {
	if fd != 1 && fd != 2 {
		return g.onFile(fd, func(f host.File) answer {
			n, err := f.Write(b)
			return outcome(int64(n), err)
		})
	}
	// The standard streams replay by position, since a debugger flushes them wherever it stops.
	w := [...]io.Writer{1: g.opts.Stdout, 2: g.opts.Stderr}[fd]
	g.sent[fd] += int64(len(b))
	if fresh := g.sent[fd] - g.shown[fd]; fresh > 0 && w != nil {
		g.shown[fd] = g.sent[fd]
		if _, err := w.Write(b[int64(len(b))-fresh:]); err != nil {
			panic(fault(OutputFailed, "%v", err))
		}
	}
	return answer{n: int64(len(b))}
}

func (g *Gateway) seek(fd int, offset int64, whence int) answer {
	return g.onFile(fd, func(f host.File) answer { return outcome(f.Seek(offset, whence)) })
}

func (g *Gateway) remove(name string) answer {
	g.mayChange(name)
	return g.ask(func() answer { return outcome(0, g.opts.Host.Files().Remove(g.path(name))) })
}

func (g *Gateway) rename(from, to string) answer {
	g.mayChange(from)
	return g.ask(func() answer { return outcome(0, g.opts.Host.Files().Rename(g.path(from), g.path(to))) })
}

// workingDir gives the folder from which relative paths start. A restricted program is not told.
func (g *Gateway) workingDir() answer {
	return g.ask(func() answer {
		if g.opts.Host.Restricted() {
			return answer{n: -1, errno: eacces}
		}
		dir, err := filepath.Abs(g.opts.Dir)
		a := outcome(0, err)
		a.data = []byte(dir)
		return a
	})
}

// access says whether a file exists, and lets its owner do what the bits of R_OK, W_OK and X_OK ask.
func (g *Gateway) access(name string, wanted int) answer {
	return g.ask(func() answer {
		info, err := g.opts.Host.Stat(g.path(name))
		if errors.Is(err, host.ErrOutside) || err == nil && wanted&^int(info.Mode().Perm()>>6) != 0 {
			err = fs.ErrPermission
		}
		return outcome(0, err)
	})
}

func (g *Gateway) pid() int64 { return g.ask(func() answer { return answer{n: int64(host.Pid())} }).n }

// now returns the time of day.
func (g *Gateway) now() time.Time {
	return time.Unix(0, g.ask(func() answer { return answer{n: g.opts.Host.Now().Add(g.skipped).UnixNano()} }).n)
}

// elapsed returns the time since the run began.
func (g *Gateway) elapsed() time.Duration {
	return time.Duration(g.ask(func() answer { return answer{n: int64(g.opts.Host.Now().Sub(g.started) + g.skipped)} }).n)
}

// busy stands for the processor time used: the time since the run began, less that spent asleep.
func (g *Gateway) busy() time.Duration {
	return time.Duration(g.ask(func() answer { return answer{n: int64(g.opts.Host.Now().Sub(g.started) - g.slept)} }).n)
}

// sleep waits. A restricted program only sees the clock move on, so that it cannot hold up its marker.
func (g *Gateway) sleep(d time.Duration) {
	g.ask(func() answer {
		if g.opts.Host.Restricted() {
			g.skipped += d
			return answer{}
		}
		start := g.opts.Host.Now()
		if !g.opts.Host.Sleep(d, g.opts.Interrupt) {
			panic(fault(Interrupted, "the program was asleep"))
		}
		g.slept += g.opts.Host.Now().Sub(start)
		return answer{}
	})
}
