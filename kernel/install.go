package kernel

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"irlab/internal/host"
	"irlab/internal/view/ipynb"
)

// machine is where the kernel is installed. A lab has a host of its own, which may be confined.
var machine host.Host

// A Location says where to register the kernel. The zero Location is the user's own folder, which
// the variable JUPYTER_DATA_DIR overrides.
type Location struct {
	Prefix    string // use PREFIX/share/jupyter
	SysPrefix bool   // use the prefix of the active Python environment
}

// spec is the file kernel.json.
type spec struct {
	Argv          []string `json:"argv"`
	DisplayName   string   `json:"display_name"`
	Language      string   `json:"language"`
	InterruptMode string   `json:"interrupt_mode"`
}

// Install registers the running program as the kernel "irlab", replacing an earlier registration.
// The flags are for `irlab kernel run`. It returns the folder that it wrote.
func Install(where Location, flags ...string) (string, error) {
	data, err := where.DataDir()
	if err != nil {
		return "", err
	}
	dir, err := filepath.Abs(filepath.Join(data, "kernels", ipynb.KernelName))
	if err != nil {
		return "", err
	}
	program, err := lastingPath()
	if err != nil {
		return "", err
	}
	argv := append([]string{program, "kernel", "run", "{connection_file}"}, flags...)
	text, err := json.MarshalIndent(spec{argv, ipynb.DisplayName, ipynb.IRLab().Name, "message"}, "", "  ")
	if err != nil {
		return "", err
	}
	if err := machine.Files().MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	file := filepath.Join(dir, "kernel.json")
	if err := machine.WriteFile(file, append(text, '\n')); err != nil {
		return "", err
	}
	return dir, machine.Chmod(file, 0o644) // a class reads what its teacher installed
}

// lastingPath returns the path of the running program, unless "go run" is about to delete it.
func lastingPath() (string, error) {
	program, err := machine.Executable()
	if dir := filepath.Dir(program); strings.Contains(dir, "go-build") && (filepath.Base(dir) == "exe" || strings.HasSuffix(dir, "-d")) {
		return "", errors.New(`this program was built by "go run", which will not keep it: run "go install ." and then "irlab kernel install"`)
	}
	return program, err
}

// DataDir returns the folder that has Jupyter's kernels and extensions.
func (where Location) DataDir() (string, error) { return where.dataDir(runtime.GOOS) }

// dataDir follows jupyter_core.paths.
func (where Location) dataDir(goos string) (string, error) {
	switch {
	case where.Prefix != "" && where.SysPrefix:
		return "", errors.New("give --prefix or --sys-prefix, not both")
	case where.Prefix != "":
		return filepath.Join(where.Prefix, "share", "jupyter"), nil
	case where.SysPrefix:
		prefix, err := environmentPrefix()
		return filepath.Join(prefix, "share", "jupyter"), err
	case machine.Getenv("JUPYTER_DATA_DIR") != "":
		return machine.Getenv("JUPYTER_DATA_DIR"), nil
	}
	platformDirs := !slices.Contains([]string{"", "no", "n", "false", "off", "0", "0.0"}, strings.ToLower(machine.Getenv("JUPYTER_PLATFORM_DIRS")))
	appData := "APPDATA"
	if platformDirs {
		appData = "LOCALAPPDATA"
	}
	home, err := machine.HomeDir()
	switch {
	case goos == "windows" && machine.Getenv(appData) != "":
		return filepath.Join(machine.Getenv(appData), "jupyter"), nil
	case goos == "windows":
		return filepath.Join(cmp.Or(machine.Getenv("JUPYTER_CONFIG_DIR"), filepath.Join(home, ".jupyter")), "data"), err
	case goos == "darwin" && platformDirs:
		return filepath.Join(home, "Library", "Application Support", "Jupyter"), err
	case goos == "darwin":
		return filepath.Join(home, "Library", "Jupyter"), err
	case machine.Getenv("XDG_DATA_HOME") != "":
		return filepath.Join(machine.Getenv("XDG_DATA_HOME"), "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}

// environmentPrefix finds Python's sys.prefix without running Python: the active virtual or conda
// environment, or else the one that the jupyter on PATH belongs to.
func environmentPrefix() (string, error) {
	if prefix := cmp.Or(machine.Getenv("VIRTUAL_ENV"), machine.Getenv("CONDA_PREFIX")); prefix != "" {
		return prefix, nil
	}
	if jupyter, err := machine.LookPath("jupyter"); err == nil {
		if target, err := filepath.EvalSymlinks(jupyter); err == nil {
			prefix := filepath.Dir(filepath.Dir(target))
			if _, err := machine.Stat(filepath.Join(prefix, "share", "jupyter")); err == nil {
				return prefix, nil
			}
		}
	}
	return "", errors.New("--sys-prefix needs an active virtual or conda environment, or its jupyter on PATH; name the folder with --prefix")
}
