// Package jupytertest puts the real binary before Jupyter's own programs, for tests.
package jupytertest

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"irlab/internal/base/testenv"
)

var scratch string

// Main runs a package's tests, and then removes what they have built.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "irlab")
	if err != nil {
		panic(err)
	}
	scratch = dir
	defer func() { _ = os.RemoveAll(dir) }()
	m.Run()
}

// Scratch returns a folder that lasts until all of the package's tests have run.
func Scratch() string { return scratch }

var build = sync.OnceValue(func() error {
	out, err := exec.Command("go", "build", "-o", scratch, "irlab").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// Binary returns the path of irlab, which is built on first use. A short run skips the test.
func Binary(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds irlab, and starts other programs")
	}
	check(t, build())
	return filepath.Join(scratch, "irlab")
}

// Install runs `irlab kernel install` in a home of the test's own, and returns that home.
func Install(t testing.TB) string {
	t.Helper()
	irlab := Binary(t)
	home, err := os.MkdirTemp("", "jp") // short, since it will hold sockets
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	t.Setenv("HOME", home)
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"} {
		t.Setenv(name, filepath.Join(home, strings.ToLower(name)))
	}
	testenv.Output(t, "", irlab, "kernel", "install")
	return home
}

// FreePorts returns ports of the loopback address that nothing listens on.
func FreePorts(t testing.TB, n int) []int {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer func() { check(t, listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// StartServer runs a server in dir until the test ends, and waits until a page of it answers.
func StartServer(t testing.TB, dir, page, program string, args ...string) {
	t.Helper()
	logFile, err := os.Create(filepath.Join(dir, "server.log"))
	check(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	cmd.WaitDelay = 2 * time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait()
		_ = logFile.Close()
		if text, err := os.ReadFile(logFile.Name()); err == nil && t.Failed() {
			t.Logf("the end of its log:\n%s", text[max(len(text)-4000, 0):])
		}
	})
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		reply, err := http.Get(page)
		if err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return
		}
	}
	t.Fatalf("%s did not start", program)
}

// Lesson returns the path of one of the course's notebooks. The name may be a pattern.
func Lesson(t testing.TB, name string) string {
	return filepath.Join(testenv.Root(t), "notebooks", name+".ipynb")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
