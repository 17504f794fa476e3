package native

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/host"
)

// wrapperVariable holds a command under which the loader runs, such as "gdb --args".
const wrapperVariable = "IRLAB_NATIVE_WRAPPER"

// grace is how long a process that was told to stop has for saying where it was.
const grace = 500 * time.Millisecond

func canWrite(dir string) bool {
	const write = 2
	return syscall.Access(dir, write) == nil
}

// A process is the loader at work.
type process struct {
	*job
	cmd     *host.Cmd
	socket  *host.Descriptor
	wrapped bool
	outcome outcome

	input    *host.Descriptor // where the program's input goes, unless it has the stream itself
	requests chan int         // how much it asks for; nil unless input is on request
	stop     func(error)      // ends the run
	mutex    sync.Mutex       // guards the output streams and what follows
	room     int64            // for more output
	closers  []io.Closer
}

// launch runs an object, and fills in the result or returns the fault.
func (j *job) launch(ctx context.Context, loader, object *cached) error {
	start := time.Now()
	outcome, err := j.execute(ctx, loader.path, object.path)
	j.result.Elapsed = time.Since(start)
	if err != nil {
		return err
	}
	return j.conclude(outcome, newImage(object.data, outcome.entry, j.unit))
}

// execute runs an object to its end.
func (j *job) execute(ctx context.Context, loader, object string) (*outcome, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &process{job: j, stop: stop, room: cmp.Or(j.options.MaxOutput, libc.DefaultMaxOutput)}
	defer func() {
		for _, c := range p.closers {
			_ = c.Close() // pipes and sockets, some closed already
		}
	}()
	runtime.LockOSThread() // Pdeathsig is sent when the thread that started the child ends
	defer runtime.UnlockOSThread()
	if err := p.start(ctx, loader, object); err != nil {
		return nil, err
	}
	var listening sync.WaitGroup
	listening.Go(p.listen)
	_ = p.cmd.Wait() // the state and the cause say more
	// A process that the program forked may still have the other end. What was sent can still be read.
	_ = syscall.Shutdown(int(p.socket.Fd()), syscall.SHUT_RDWR)
	listening.Wait()
	p.outcome.stopped = context.Cause(ctx)
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		p.outcome.killedBy = status.Signal()
	} else if !p.outcome.exited {
		p.outcome.status = status.ExitStatus()
	}
	if p.wrapped && p.outcome.entry == 0 && p.outcome.loadError == "" {
		return nil, fmt.Errorf("the command in %s ended without running the program", wrapperVariable)
	}
	return &p.outcome, nil
}

func (p *process) start(ctx context.Context, loader, object string) error {
	wrapper, err := shellquote.Split(p.options.Host.Getenv(wrapperVariable))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", wrapperVariable, err)
	}
	args := p.options.Args
	if len(args) == 0 {
		args = []string{"main"}
	}
	args = slices.Concat(wrapper, []string{loader, object}, args)
	p.wrapped = len(wrapper) > 0
	if p.wrapped {
		ctx = context.WithoutCancel(ctx) // Ctrl-C is for the debugger
	}
	p.cmd = p.options.Host.Command(ctx, args[0], args[1:]...)
	p.cmd.WaitDelay = 0 // all of the output is wanted, however slowly it is read
	p.cmd.Dir = p.options.Dir
	p.cmd.Env = append([]string{}, p.options.Env...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.cmd.Cancel = func() error {
		time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() }) // by then it has mostly ended
		return p.cmd.Process.Signal(host.Interrupt)
	}
	theirs, err := p.connect()
	for _, f := range theirs {
		defer func() { _ = f.Close() }() // the child has its own
	}
	if err != nil {
		return err
	}
	err = p.cmd.Start()
	if err != nil && !p.wrapped && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ETXTBSY)) {
		time.Sleep(10 * time.Millisecond) // a child of another goroutine may hold the new file open until its exec
		return fmt.Errorf("%w: %w", errNotLoaded, err)
	} else if errors.Is(err, fs.ErrPermission) && !p.wrapped {
		return fmt.Errorf("%w; set IRLAB_CACHE to a folder from which programs may be run", err)
	}
	return err
}

// connect makes the socket and the streams, and returns the ends that only the child needs.
func (p *process) connect() (theirs []*host.Descriptor, err error) {
	ours, childs, err := host.SocketPair()
	if err != nil {
		return nil, err
	}
	p.socket = ours
	theirs = []*host.Descriptor{childs}
	p.closers, p.cmd.ExtraFiles = append(p.closers, p.socket), theirs[:1]
	if p.wrapped {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = host.Streams()
		p.cmd.Env = nil
		return theirs, nil
	}
	p.cmd.Stdout = p.output(p.options.Stdout)
	p.cmd.Stderr = p.output(p.options.Stderr)
	if file, ok := p.options.Stdin.(*host.Descriptor); ok {
		p.cmd.Stdin = file
	} else if p.options.Stdin != nil {
		var reader *host.Descriptor
		reader, p.input, err = host.Pipe()
		if err != nil {
			return theirs, err
		}
		p.cmd.Stdin = reader
		p.closers = append(p.closers, p.input)
		theirs = append(theirs, reader)
		if !p.readsDescriptors() {
			p.requests = make(chan int, 1)
		}
	}
	return theirs, nil
}

// readsDescriptors reports whether the program may read its input other than through C's stdin.
func (p *process) readsDescriptors() bool {
	return slices.ContainsFunc([]string{"read", "readv", "fdopen", "freopen", "fileno", "poll", "select", "_ZSt4wcin"}, func(name string) bool {
		return p.unit.Linked[name] != nil && !p.unit.Linked[name].Defined
	})
}

// feed passes input on. It may outlive the run, if it is waiting for input that nobody types.
func (p *process) feed() {
	defer func() { _ = p.input.Close() }()
	if p.requests == nil {
		_, _ = io.Copy(p.input, p.options.Stdin) // any failure is the end of input
		return
	}
	for size := range p.requests {
		buffer := make([]byte, min(size, 1<<16))
		n, _ := io.ReadAtLeast(p.options.Stdin, buffer, 1)
		if _, err := p.input.Write(buffer[:n]); n == 0 || err != nil {
			return
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// output returns the stream to give the program. A file is given as it is, unless output must be counted.
func (p *process) output(w io.Writer) io.Writer {
	if file, ok := w.(*host.Descriptor); ok && p.options.MaxOutput == 0 {
		return file
	}
	if w == nil {
		w = io.Discard
	}
	return writerFunc(func(data []byte) (int, error) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.room > 0 {
			if _, err := w.Write(data[:min(int64(len(data)), p.room)]); err != nil {
				p.stop(engine.Faultf(engine.OutputFailed, "%v", err))
			}
		}
		p.room -= int64(len(data))
		if p.room < 0 {
			p.stop(engine.Faultf(engine.OutputLimit, "the program wrote more than %d bytes", cmp.Or(p.options.MaxOutput, libc.DefaultMaxOutput)))
		}
		return len(data), nil
	})
}

// The loader is first sent its settings and the block, and then sends records: a kind, a size, and so many bytes.
const (
	recordLoadError = iota + 1 // dlerror's text
	recordLoaded               // the address of the entry function
	recordReturned             // the block
	recordExit                 // the status
	recordInput                // how many bytes the program wants
	recordSignal               // a signalRecord
	recordFrames               // the addresses from backtrace
)

// loaderMemory is what the loader and the C library need beside the program's own memory.
const loaderMemory = 2 << 20

func (p *process) sendSettings() error {
	block := append(slices.Clone(p.unit.Block), 0) // recv would wait for ever for no bytes
	settings := []uint64{0, 0, min(p.options.MemoryLimit(), 1<<62) + loaderMemory, min(engine.MaxStack, max(p.options.MemoryLimit(), loaderMemory)), uint64(len(block))}
	if p.options.Interactive {
		settings[0] = 1
	}
	if p.requests != nil {
		settings[1] = 1
	}
	if p.wrapped {
		settings[2] = ^uint64(0) // a tool such as valgrind lives in the same process
	}
	data, _ := binary.Append(nil, binary.LittleEndian, settings)
	_, err := p.socket.Write(append(data, block...))
	return err
}

// listen talks to the loader until it ends. The program can write to the socket too, so nothing is trusted.
func (p *process) listen() {
	if p.input != nil {
		go p.feed()
	}
	if p.requests != nil {
		defer close(p.requests)
	}
	for err := p.sendSettings(); err == nil; {
		var header struct{ Kind, Size uint64 }
		err = binary.Read(p.socket, binary.LittleEndian, &header)
		if err != nil || header.Size > uint64(len(p.unit.Block))+1<<16 {
			break
		}
		data := make([]byte, max(header.Size, 8))
		_, err = io.ReadFull(p.socket, data[:header.Size])
		if err == nil {
			p.receive(header.Kind, data[:header.Size], binary.LittleEndian.Uint64(data))
		}
	}
	_, _ = io.Copy(io.Discard, p.socket)
}

func (p *process) receive(kind uint64, data []byte, word uint64) {
	switch o := &p.outcome; kind {
	case recordLoadError:
		o.loadError = string(data)
	case recordLoaded:
		o.entry = word
	case recordReturned:
		if len(data) > len(p.unit.Block) {
			o.block = data
		}
	case recordExit:
		o.exited, o.status = true, int(word)
	case recordInput:
		select {
		case p.requests <- int(max(min(word, 1<<30), 1)):
		default: // the input has ended
		}
	case recordSignal:
		if _, err := binary.Decode(data, binary.LittleEndian, &o.signal); err != nil {
			o.signal = signalRecord{}
		}
	case recordFrames:
		o.frames = make([]uint64, len(data)/8)
		_, _ = binary.Decode(data, binary.LittleEndian, o.frames) // it has the size that is needed
	}
}
