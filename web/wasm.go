package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"irlab/internal/base/diag"
)

// The files that make up a site's kernel. The extension's scripts load the first two.
const (
	kernelFile  = "kernel.bin"
	supportFile = "wasm_exec.js"
	versionFile = "version.txt"
)

// kernel returns the kernel as WebAssembly, compressed, with the script that Go needs beside it.
// The binary cannot hold a second build of itself, so that is made from source, or taken from a site.
func (s Site) kernel(ctx context.Context, scratch string) (folder, error) {
	if s.From != "" && machine.IsFile(filepath.Join(s.From, fileList)) {
		return s.kernelOfSite()
	}
	places := []string{s.From}
	if s.From == "" {
		program, _ := machine.Executable()
		_, thisFile, _, _ := runtime.Caller(0)
		places = []string{".", filepath.Dir(program), filepath.Dir(thisFile)}
	}
	for _, place := range places {
		if clone := cloneAround(place); clone != "" {
			return s.buildKernel(ctx, clone, scratch)
		}
	}
	const hint = "run this in a clone of irlab's repository, or give --from such a clone or a release's unpacked site archive"
	if s.From != "" {
		return nil, diag.Errorf(diag.Pos{}, "%s has neither irlab's source nor a site", s.From).WithHint(hint)
	}
	return nil, diag.Errorf(diag.Pos{}, "a site's kernel is built from irlab's source, which is not here").WithHint(hint)
}

// cloneAround returns the top of the clone that a folder is in, or "".
func cloneAround(dir string) string {
	dir, err := filepath.Abs(dir)
	for ; err == nil; dir = filepath.Dir(dir) {
		if machine.IsFile(filepath.Join(dir, "go.mod")) && machine.IsFile(filepath.Join(dir, "web", "tab", "main.go")) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// inlining turns that off (-l) except where a run or a proof spends its time, which takes over a
// megabyte off the download. Of the patterns that match a package, the last counts.
var inlining = []string{
	"-gcflags=irlab/...=-l",
	"-gcflags=github.com/...=-l",
	"-gcflags=go.starlark.net/...=-l",
	"-gcflags=go.yaml.in/...=-l",
	"-gcflags=golang.org/...=-l",
	"-gcflags=crypto/...=-l",
	"-gcflags=encoding/json=-l",
	"-gcflags=regexp/...=-l",
	"-gcflags=time=-l",
	"-gcflags=github.com/go-air/...=",
	"-gcflags=irlab/internal/base/...=",
	"-gcflags=irlab/internal/host=",
	"-gcflags=irlab/internal/ir=",
	"-gcflags=irlab/internal/sem/...=",
	"-gcflags=irlab/internal/engine=",
	"-gcflags=irlab/internal/engine/checked/...=",
	"-gcflags=irlab/internal/engine/lower=",
	"-gcflags=irlab/internal/engine/libc/...=",
	"-gcflags=irlab/internal/refine/smt=",
}

func (s Site) buildKernel(ctx context.Context, clone, scratch string) (folder, error) {
	goTool := func(args ...string) (string, error) {
		cmd := machine.Command(ctx, "go", args...)
		cmd.Dir = clone
		cmd.Env = append(machine.Environ(), "GOOS=js", "GOARCH=wasm")
		var complaints bytes.Buffer
		cmd.Stderr = &complaints
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("building the kernel for browsers: %w\n%s", err, &complaints)
		}
		return strings.TrimSpace(string(out)), nil
	}
	root, err := goTool("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	support, err := machine.ReadFile(filepath.Join(root, "lib", "wasm", supportFile))
	if err != nil {
		return nil, err
	}
	output := filepath.Join(scratch, "kernel.wasm")
	build := slices.Concat([]string{"build", "-trimpath", "-ldflags", "-s -w -X main.version=" + s.Version, "-o", output}, inlining)
	if _, err := goTool(append(build, "./web/tab")...); err != nil {
		return nil, err
	}
	code, err := machine.ReadFile(output)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, _ = packer.Write(code)                                       // a Buffer cannot fail
	_ = packer.Close()
	return folder{kernelFile: packed.Bytes(), supportFile: support, versionFile: []byte(s.Version)}, nil
}

func (s Site) kernelOfSite() (folder, error) {
	static, err := readFolder(filepath.Join(s.From, "extensions", extensionName, "static"))
	if err != nil {
		return nil, err
	}
	kernel := folder{}
	for name, data := range static {
		if base := filepath.Base(name); base == kernelFile || base == supportFile || base == versionFile {
			kernel[base] = data
		}
	}
	if version := string(kernel[versionFile]); version != s.Version || len(kernel) < 3 {
		return nil, fmt.Errorf("the site in %s has the kernel of irlab %q, and this is irlab %q", s.From, version, s.Version)
	}
	return kernel, nil
}
