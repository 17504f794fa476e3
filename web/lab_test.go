package web

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"irlab/commands"
	"irlab/internal/base/testenv"
	"irlab/kernel/jupytertest"
)

func TestInstallingAgainLeavesOneExtensionThatKnowsEveryCommand(t *testing.T) {
	data := t.TempDir()
	check(t, folder{"labextensions/irlab/static/older/entry.js": nil}.writeTo(data))
	dir, err := InstallExtension(data)
	check(t, err)
	files, err := readFolder(dir)
	check(t, err)
	var manifest struct {
		JupyterLab struct {
			Build struct{ Load string } `json:"_build"`
		}
	}
	check(t, json.Unmarshal(files["package.json"], &manifest))
	static := strings.TrimSuffix(manifest.JupyterLab.Build.Load, "entry.js")
	for name := range files {
		if name != "package.json" && !strings.HasPrefix(name, static) {
			t.Errorf("%s is left over", name)
		}
	}
	for _, name := range commands.Names() {
		if !strings.Contains(string(files[static+"settings.js"]), strconv.Quote(name)) {
			t.Errorf("the extension does not know %s", name)
		}
	}
}

// TestJupyterLab uses the jupyter-lab on PATH, or the one that IRLAB_LAB names: .ci/run also
// gives it the oldest that we support. IRLAB_EDITS sets the number of rounds of random edits.
func TestJupyterLab(t *testing.T) {
	needBrowser(t)
	lab := os.Getenv("IRLAB_LAB")
	if lab == "" {
		lab = testenv.Tool(t, "jupyter-lab")
	}
	home := jupytertest.Install(t)
	writeNotebook(t, home, "empty.ipynb", "")
	writeNotebook(t, home, "edits.ipynb", "define i32 @f() {\n  ret i32 1\n}", "run @f()\nshow", "@v = global i32 1\nshow", "verify")
	lesson, err := os.ReadFile(jupytertest.Lesson(t, "licm"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(home, "licm.ipynb"), lesson, 0o644))

	port := jupytertest.FreePorts(t, 1)[0]
	token := filepath.Base(home)
	url := fmt.Sprint("http://127.0.0.1:", port)
	jupytertest.StartServer(t, home, url+"/api", lab, "--no-browser", "--allow-root", "--ip=127.0.0.1", fmt.Sprint("--port=", port),
		"--IdentityProvider.token="+token, "--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	browse(t, "lab.js", url+"/lab?token="+token, strconv.Itoa(testenv.Count("IRLAB_EDITS", 4)))
}
