package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/base/diag"
)

// A Site is what `irlab site` is asked to build.
type Site struct {
	Out     string
	Paths   []string // of notebooks, other files and folders; with none, the site holds the course
	From    string   // a clone of the repository, or another site; "" looks for a clone
	Version string
	Tell    func(string) // takes notes on what went in, and what could not
}

// fileList names the files that a build put into a site, so that the next can tell them from a person's.
const fileList = "irlab-site.txt"

// Build writes a JupyterLite site. Until everything has been made, Out is left as it is.
func (s Site) Build(ctx context.Context) error {
	earlier, err := earlierFiles(s.Out)
	if err != nil {
		return err
	}
	lite, err := machine.LookPath("jupyter-lite")
	if err != nil {
		return diag.Errorf(diag.Pos{}, "building a site needs JupyterLite, and there is no jupyter-lite on PATH").
			WithHint("`pip install jupyterlite-core jupyter-server` installs it, and conda-forge has both too")
	}
	contents, err := s.contents()
	if err != nil {
		return err
	}
	stage, remove, err := machine.TempDir("irlab-site")
	if err != nil {
		return err
	}
	defer remove()
	if err := contents.files.writeTo(filepath.Join(stage, "files")); err != nil {
		return err
	}

	static, err := s.kernel(ctx, stage)
	if err != nil {
		return err
	}
	maps.Copy(static, s.precompile(ctx, filepath.Join(stage, "files"), contents))
	if err := extension(settings{site: true, startFile: contents.start}, static).writeTo(filepath.Join(stage, "extension")); err != nil {
		return err
	}
	if err := liteConfiguration().writeTo(stage); err != nil {
		return err
	}

	// JupyterLite empties the folder that it builds in, so that is never the user's.
	cmd := machine.Command(ctx, lite, "build", "--output-dir", "site")
	cmd.Dir = stage
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("jupyter-lite failed: %w\n%s", err, said[max(len(said)-2000, 0):])
	}
	built, err := readFolder(filepath.Join(stage, "site"))
	if err != nil {
		return err
	}
	return s.publish(built, earlier)
}

// liteConfiguration has JupyterLite take our extension and none of those that happen to be
// installed, such as a Python kernel, which would ask other hosts for its packages. Its service
// worker serves only such kernels, and asks for an address outside the site's folder.
func liteConfiguration() folder {
	// Unless it is told that they are text, JupyterLite's editor shows uploaded files as base64.
	text := []string{".ll", ".irl", ".sil", ".star", ".c", ".h", ".cpp", ".cc", ".cxx", ".hpp", ".in", ".out", ".smt2", ".dot"}
	return folder{
		"jupyter_lite_config.json": fmt.Appendf(nil, `{"LiteBuildConfig": {
  "contents": ["files"],
  "ignore_contents": [],
  "federated_extensions": ["extension"],
  "ignore_sys_prefix": true,
  "no_sourcemaps": true,
  "extra_file_types": {"irlab": {"name": "irlab", "extensions": %s, "mimeTypes": ["text/plain"], "fileFormat": "text"}}
}}`, toJSON(text)),
		"jupyter-lite.json": []byte(`{"jupyter-lite-schema-version": 0, "jupyter-config-data": {
  "appName": "irlab",
  "defaultKernelName": "irlab",
  "disabledExtensions": ["@jupyterlite/application-extension:service-worker-manager"],
  "exposeAppInBrowser": true
}}`),
	}
}

// earlierFiles returns what the last build wrote into a folder. It refuses a folder that has other
// things in it and is no site of ours, unless those are hidden, as .git is.
func earlierFiles(dir string) ([]string, error) {
	list, err := machine.ReadText(filepath.Join(dir, fileList))
	if err == nil {
		names := strings.Split(strings.TrimSpace(strings.ReplaceAll(list.Text, "\r", "")), "\n")
		return slices.DeleteFunc(names, func(name string) bool { return !filepath.IsLocal(name) }), nil
	}
	entries, err := machine.Files().ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			return nil, diag.Errorf(diag.Pos{}, "%s has files that irlab did not put there, such as %s", dir, entry.Name()).
				WithHint("name a new or empty folder for the site")
		}
	}
	return nil, err
}

// publish writes the site, and removes what only the earlier one had: a notebook that has been
// withdrawn must not stay on the server.
func (s Site) publish(built folder, earlier []string) error {
	built[".nojekyll"] = nil // or GitHub Pages would leave out the files whose names start with _
	listOf := func(names []string) folder { return folder{fileList: []byte(strings.Join(names, "\n") + "\n")} }
	names := slices.Sorted(maps.Keys(built))
	// The list comes first and has both builds, so that one which is cut short can be done again.
	if err := listOf(slices.Concat(earlier, names)).writeTo(s.Out); err != nil {
		return err
	}
	if err := built.writeTo(s.Out); err != nil {
		return err
	}
	for _, name := range earlier {
		if _, kept := built[name]; kept {
			continue
		}
		err := machine.Files().Remove(filepath.Join(s.Out, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			_ = machine.Files().Remove(filepath.Join(s.Out, dir)) // which works only once it is empty
		}
	}
	return listOf(names).writeTo(s.Out)
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// readFolder reads the ordinary files in dir and below it, except the hidden ones.
func readFolder(dir string) (folder, error) {
	files := folder{}
	entries, err := machine.Files().ReadDir(dir)
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		switch {
		case isHidden(entry.Name()):
		case entry.IsDir():
			inner, err := readFolder(file)
			if err != nil {
				return nil, err
			}
			for name, data := range inner {
				files[entry.Name()+"/"+name] = data
			}
		case machine.IsFile(file):
			data, err := machine.ReadFile(file)
			if err != nil {
				return nil, err
			}
			files[entry.Name()] = data
		}
	}
	return files, err
}
