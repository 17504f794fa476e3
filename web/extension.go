// Package web has what runs in a browser: the JupyterLab extension, and the static site that
// holds JupyterLite, the extension and the kernel as WebAssembly.
//
// The JavaScript is shipped as it is written. package.json has only the tools that check it.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"irlab/commands"
	"irlab/internal/host"
)

//go:embed extension/*.js worker/*.js
var scripts embed.FS

// machine is where extensions are installed and sites are built.
var machine host.Host

// extensionName is also spelled in extension/entry.js.
const extensionName = "irlab"

// A folder is files by their paths, which have forward slashes.
type folder map[string][]byte

// writeTo writes the files below dir, where everyone may read them: a class uses what its teacher installed.
func (f folder) writeTo(dir string) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := machine.Files().MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := machine.WriteFile(file, f[name]); err != nil {
			return err
		}
		if err := machine.Chmod(file, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(sum, "%q %d %s", name, len(f[name]), f[name])
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// settings are those of extension/settings.d.ts that depend on where the extension goes.
type settings struct {
	site      bool
	startFile string
}

// extension returns a prebuilt JupyterLab extension, with any further files beside its scripts.
func extension(s settings, further folder) folder {
	static := folder{}
	maps.Copy(static, further)
	names, _ := fs.Glob(scripts, "*/*.js") // the pattern is well formed
	for _, name := range names {
		static[path.Base(name)], _ = scripts.ReadFile(name)
	}
	static["settings.js"] = fmt.Appendf(nil, "export const commands = %s;\nexport const site = %t;\nexport const startFile = %s;\n",
		toJSON(commands.Names()), s.site, toJSON(s.startFile))

	// Browsers are told to keep an extension's files for ever, so new contents need a new address.
	dir := "static/" + static.digest()
	files := folder{"package.json": fmt.Appendf(nil, manifest, extensionName, dir+"/entry.js")}
	for name, data := range static {
		files[dir+"/"+name] = data
	}
	return files
}

const manifest = `{
  "name": %q,
  "version": "1.0.0",
  "description": "Cell order and colours for the irlab kernel",
  "jupyterlab": {"extension": true, "_build": {"load": %q, "extension": "./extension"}}
}
`

func toJSON[T string | []string](value T) []byte {
	text, _ := json.Marshal(value) // strings cannot fail
	return text
}

// InstallExtension puts the extension into one of Jupyter's data folders, in place of an earlier
// one, and returns the folder that it wrote. JupyterLab loads it when its page is next loaded.
func InstallExtension(dataDir string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, "labextensions", extensionName))
	if err != nil {
		return "", err
	}
	if err := machine.RemoveAll(filepath.Join(dir, "static")); err != nil {
		return "", err
	}
	return dir, extension(settings{}, nil).writeTo(dir)
}
