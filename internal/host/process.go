package host

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// This file is about irlab's own process, which only its entry points and front ends deal with.

// Args returns the command line, beginning with the program's name.
func Args() []string { return os.Args }

// Exit ends the process.
func Exit(status int) { os.Exit(status) }

// Streams returns the standard streams.
func Streams() (in, out, err *Descriptor) { return os.Stdin, os.Stdout, os.Stderr }

// Pid returns the number of the process.
func Pid() int { return os.Getpid() }

// ParentPid returns the number of the process that started this one, or that has since adopted it.
func ParentPid() int { return os.Getppid() }

// A Signal is a message from the operating system.
type Signal = os.Signal

// The signals that irlab heeds.
const (
	Interrupt = syscall.SIGINT // Ctrl-C
	Terminate = syscall.SIGTERM
)

// Signals delivers the given signals, in place of their usual effect, until stop is called.
func Signals(which ...Signal) (signals <-chan Signal, stop func()) {
	delivered := make(chan Signal, 1)
	signal.Notify(delivered, which...)
	return delivered, func() { signal.Stop(delivered) }
}

// Terminal returns the descriptor of a reader or writer, and whether it is a terminal.
func Terminal[Stream comparable](stream Stream) (fd int, ok bool) {
	f, ok := any(stream).(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}
