package kernel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"irlab/internal/base/testenv"
	"irlab/internal/view/ipynb"
)

// These tests put the real binary before Jupyter's own programs.

var binDir string

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(binDir) }()
	m.Run()
}

var buildOnce = sync.OnceValue(func() (err error) {
	if binDir, err = os.MkdirTemp("", "irlab"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", binDir, "irlab")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

func irlabBinary(t testing.TB) string {
	check(t, buildOnce())
	return filepath.Join(binDir, "irlab")
}

// installForTest registers the kernel in a home of the test's own, and returns that home.
func installForTest(t *testing.T) string {
	irlab := irlabBinary(t)
	home := must[string](t)(os.MkdirTemp("", "jp")) // short, since it will hold sockets
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	t.Setenv("HOME", home)
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"} {
		t.Setenv(name, filepath.Join(home, strings.ToLower(name)))
	}
	testenv.Output(t, "", irlab, "kernel", "install")
	return home
}

func lessonFile(t testing.TB, name string) string {
	return filepath.Join(testenv.Root(t), "notebooks", name+".ipynb")
}

// startServer runs a server until the test ends, and waits until a page of it answers.
func startServer(t *testing.T, dir, page, program string, args ...string) {
	logFile := must[*os.File](t)(os.Create(filepath.Join(dir, "server.log")))
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, logFile, logFile, 2*time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	check(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Wait(), logFile.Close()
		if text, err := os.ReadFile(logFile.Name()); err == nil && t.Failed() {
			t.Logf("the end of its log:\n%s", text[max(len(text)-4000, 0):])
		}
	})
	for deadline := time.Now().Add(4 * patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if reply, err := http.Get(page); err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return
		}
	}
	t.Fatalf("%s did not start", program)
}

func TestJupyterKernelTest(t *testing.T) {
	const python = "/usr/bin/python3" // Debian's package is for Debian's Python
	if exec.Command(python, "-c", "import jupyter_kernel_test").Run() != nil {
		testenv.Missing(t, "python3-jupyter-kernel-test")
	}
	installForTest(t)
	out, err := exec.Command(python, "testdata/conformance.py").CombinedOutput()
	// The two that are skipped need a pager and clear_output, which no command uses.
	if err != nil || !strings.Contains(string(out), "OK (skipped=2)") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestNbconvertExecutesEveryNotebook(t *testing.T) {
	nbconvert := testenv.Tool(t, "jupyter-nbconvert")
	home := installForTest(t)
	files := must[[]string](t)(filepath.Glob(lessonFile(t, "*")))
	testenv.Output(t, "", nbconvert, append([]string{"--execute", "--to", "html", "--output-dir", home}, files...)...)
	page := string(must[[]byte](t)(os.ReadFile(filepath.Join(home, "licm.html"))))
	has(t, page, "data:image/svg+xml;base64,", "<details", `not <span class="err">`)
}

func TestJupyterLabInABrowser(t *testing.T) {
	lab, chromium, node := testenv.Tool(t, "jupyter-lab"), testenv.Tool(t, "chromium"), testenv.Tool(t, "node")
	if _, err := os.Stat("testdata/browser/node_modules/playwright-core"); err != nil {
		testenv.Missing(t, "playwright-core (npm ci, in kernel/testdata/browser)")
	}
	home := installForTest(t)
	empty := ipynb.New()
	empty.Add(ipynb.Code, "")
	check(t, os.WriteFile(filepath.Join(home, "empty.ipynb"), must[[]byte](t)(empty.Encode()), 0o644))
	check(t, os.WriteFile(filepath.Join(home, "licm.ipynb"), must[[]byte](t)(os.ReadFile(lessonFile(t, "licm"))), 0o644))
	port, token := strconv.Itoa(freePorts(t, 1)[0]), filepath.Base(home)
	url := "http://127.0.0.1:" + port
	startServer(t, home, url+"/api", lab, "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port="+port, "--IdentityProvider.token="+token,
		"--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	testenv.Output(t, "", node, "testdata/browser/lab.js", chromium, url, token, t.ArtifactDir())
}

// TestAClassOnJupyterHub uses the documented configuration, but without system accounts.
// IRLAB_CLASS sets the number of students.
func TestAClassOnJupyterHub(t *testing.T) {
	hub := testenv.Tool(t, "jupyterhub")
	if runtime.GOOS == "windows" {
		t.Skip("JupyterHub does not run on Windows")
	}
	students, err := strconv.Atoi(os.Getenv("IRLAB_CLASS"))
	if err != nil {
		students = 2
	}
	home, ports := installForTest(t), freePorts(t, 3)
	url, token := fmt.Sprint("http://127.0.0.1:", ports[0]), "token-of-"+filepath.Base(home)
	config := must[[]byte](t)(os.ReadFile("../docs/jupyterhub_config.py"))
	config = fmt.Appendf(config, `
c.JupyterHub.bind_url = %q
c.JupyterHub.hub_port = %d
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:%d"
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = %q
c.Spawner.args.append("--allow-root")
c.Spawner.env_keep = ["PATH", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
c.JupyterHub.services = [{"name": "test", "api_token": %q}]
c.JupyterHub.load_roles = [{"name": "test", "services": ["test"], "scopes": ["admin:users", "admin:servers", "access:servers"]}]
`, url, ports[1], ports[2], filepath.Join(home, "{username}"), token)
	check(t, os.WriteFile(filepath.Join(home, "jupyterhub_config.py"), config, 0o600))
	startServer(t, home, url+"/hub/api/", hub)

	python := filepath.Join(filepath.Dir(must[string](t)(filepath.EvalSymlinks(hub))), "python")
	var result struct {
		Seconds            float64
		KernelMB, ServerMB []float64
	}
	report := testenv.Output(t, "", python, "testdata/classroom.py", url, token, strconv.Itoa(students), lessonFile(t, "licm"))
	check(t, json.Unmarshal([]byte(report), &result))
	if len(result.KernelMB) != students {
		t.Fatalf("%d kernels for %d students", len(result.KernelMB), students)
	}
	t.Logf("%d students took the lesson in %.2f s; the largest kernel has %.1f MB resident, the largest Jupyter server %.1f MB",
		students, result.Seconds, slices.Max(result.KernelMB), slices.Max(result.ServerMB))
	if slices.Max(result.KernelMB) >= 30 {
		t.Error("a kernel should need under 30 MB")
	}
}
