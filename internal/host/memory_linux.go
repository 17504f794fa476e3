package host

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"runtime/debug"
	"syscall"
)

// AddressSpace returns how many more bytes the process can map before it meets its limit on
// address space (ulimit -v), and whether it has such a limit.
func AddressSpace() (left uint64, limited bool) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return 0, false
	}
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, the scan fails
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return 0, false
	}
	return limit.Cur - min(limit.Cur, pages*uint64(os.Getpagesize())), true
}

// The roles in which irlab starts itself again under a limit on address space.
const (
	roleVariable = "IRLAB_ROLE"
	roleFitted   = "fitted"
	roleRelay    = "last-words"
)

// arenasVariable tells glibc how many arenas malloc may make. It reserves 64 MiB for each, one for every thread.
const arenasVariable = "MALLOC_ARENA_MAX"

// FitAddressSpace makes the most of a limit on address space, of which Go's runtime takes 1.2 GB
// for itself, and bounds the memory of all work to what is left. With no limit it does nothing.
// It must be called first thing in main, since it may start the program again.
func FitAddressSpace() {
	if _, limited := AddressSpace(); !limited {
		return
	}
	role := os.Getenv(roleVariable)
	_ = os.Unsetenv(roleVariable) // which fails only for a bad name
	switch {
	case role == roleRelay:
		relayLastWords(os.Stdin, os.Stderr)
		os.Exit(0)
	case role == roleFitted:
		_ = os.Unsetenv(arenasVariable)
	case os.Getenv(arenasVariable) == "":
		// glibc reads the setting only as a program starts. If that cannot be done, there is just less room.
		if self, err := os.Executable(); err == nil {
			_ = syscall.Exec(self, os.Args, append(os.Environ(), roleVariable+"="+roleFitted, arenasVariable+"=1"))
		}
	}

	// Each thread takes 8 MiB for its stack.
	const mostThreads, spare, least = 4, 96 << 20, 32 << 20
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), mostThreads))
	left, _ := AddressSpace()
	room := max(left-min(left, spare), least)
	processMemory = room * 2 / 3 // the rest is for garbage, and for the gaps between large objects
	debug.SetMemoryLimit(int64(room * 3 / 4))
	divertLastWords()
}

// divertLastWords is for the work that no bound has stopped. The runtime then prints its stacks on
// descriptor 2 and dies, so that descriptor is given to a second process, which words it for people.
func divertLastWords() {
	reader, writer, err := os.Pipe()
	if err != nil {
		return
	}
	defer func() { _ = errors.Join(reader.Close(), writer.Close()) }()
	stderr, err := syscall.Dup(2)
	if err != nil {
		return
	}
	syscall.CloseOnExec(stderr)
	relay := exec.Command("/proc/self/exe")
	relay.Env = append(os.Environ(), roleVariable+"="+roleRelay, arenasVariable+"=1")
	relay.Stdin = reader
	relay.Stderr = os.Stderr
	relay.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	if relay.Start() != nil || syscall.Dup3(int(writer.Fd()), 2, 0) != nil {
		return
	}
	runtimeStderr = os.Stderr
	os.Stderr = os.NewFile(uintptr(stderr), "/dev/stderr")
}

// runtimeStderr keeps descriptor 2 from being closed as garbage.
var runtimeStderr *os.File //nolint:unused // it is there only to be reachable

// relayLastWords passes on what is written, up to the runtime's report of a failed allocation.
func relayLastWords(from io.Reader, to io.Writer) {
	signal.Ignore(syscall.SIGTTOU) // it writes to the terminal from the background
	failedAllocation := regexp.MustCompile(`^(runtime|fatal error).*(out of memory|cannot allocate|pthread_create failed|failed to (reserve|create new OS thread))`)
	lines := bufio.NewScanner(from)
	for lines.Scan() {
		line := lines.Text()
		if failedAllocation.MatchString(line) {
			fmt.Fprintln(to, "error: irlab has run out of memory, under the limit that `ulimit -v` sets, and has stopped")
			fmt.Fprintln(to, "  hint: raise the limit; `irlab --resume` brings a terminal's session back")
			break
		}
		fmt.Fprintln(to, line)
	}
	_, _ = io.Copy(io.Discard, from)
}
