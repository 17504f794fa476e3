package zmq

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/kernel/jupytertest"
)

// These tests put the real binary before Jupyter's own programs.

func TestMain(m *testing.M) { jupytertest.Main(m) }

func TestJupyterKernelTest(t *testing.T) {
	jupytertest.Install(t)
	const python = "/usr/bin/python3" // Debian's package is for Debian's Python
	if exec.Command(python, "-c", "import jupyter_kernel_test").Run() != nil {
		testenv.Missing(t, "python3-jupyter-kernel-test")
	}
	out, err := exec.Command(python, "testdata/conformance.py").CombinedOutput()
	// The two that are skipped need a pager and clear_output, which no command uses.
	if err != nil || !strings.Contains(string(out), "OK (skipped=2)") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestNbconvertExecutesEveryNotebook(t *testing.T) {
	nbconvert := testenv.Tool(t, "jupyter-nbconvert")
	home := jupytertest.Install(t)
	files := must[[]string](t)(filepath.Glob(jupytertest.Lesson(t, "*")))
	testenv.Output(t, "", nbconvert, append([]string{"--execute", "--to", "html", "--output-dir", home}, files...)...)
	page := string(must[[]byte](t)(os.ReadFile(filepath.Join(home, "licm.html"))))
	has(t, page, "data:image/svg+xml;base64,", `not <span class="err">`)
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
	home, ports := jupytertest.Install(t), jupytertest.FreePorts(t, 3)
	url, token := fmt.Sprint("http://127.0.0.1:", ports[0]), "token-of-"+filepath.Base(home)
	config := must[[]byte](t)(os.ReadFile("../../docs/jupyterhub_config.py"))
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
	jupytertest.StartServer(t, home, url+"/hub/api/", hub)

	python := filepath.Join(filepath.Dir(must[string](t)(filepath.EvalSymlinks(hub))), "python")
	var result struct {
		Seconds            float64
		KernelMB, ServerMB []float64
	}
	report := testenv.Output(t, "", python, "testdata/classroom.py", url, token, strconv.Itoa(students), jupytertest.Lesson(t, "licm"))
	check(t, json.Unmarshal([]byte(report), &result))
	if len(result.KernelMB) != students {
		t.Fatalf("%d kernels for %d students", len(result.KernelMB), students)
	}
	t.Logf("%d students took the lesson in %.2f s; the largest kernel has %.1f MB of its own, the largest Jupyter server %.1f MB",
		students, result.Seconds, slices.Max(result.KernelMB), slices.Max(result.ServerMB))
	if slices.Max(result.KernelMB) >= 30 {
		t.Error("a kernel should need under 30 MB")
	}
}
