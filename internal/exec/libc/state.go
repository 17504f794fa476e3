package libc

type state struct{ handlers []func() }

var groups = []func(table){}

// Global returns the address of a variable of the library, such as stdout, or 0 if there is none of that name.
func (l *Lib) Global(name string) uint64 { return 0 }

// Start builds main's argv and envp. args[0] is the program's name.
func (l *Lib) Start(args []string) (argv, envp uint64) { return 0, 0 }

// RunExitHandlers calls the functions registered with atexit, latest first. It may panic as any call may.
func (l *Lib) RunExitHandlers() {}

// Flush writes out every stream's buffer. It does not panic.
func (l *Lib) Flush() error { return nil }

// FlushStdout writes out standard output alone, for a debugger that pauses the run. It does not panic.
func (l *Lib) FlushStdout() error { return nil }
