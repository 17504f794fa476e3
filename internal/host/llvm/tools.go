// Package llvm finds and calls the programs of an installed LLVM. irlab needs none of them, except
// to open C, C++ and bitcode, and to run LLVM's own passes.
package llvm

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

// A Tool is one of LLVM's programs.
type Tool struct {
	Name    string // without a version
	Setting string // the environment variable that chooses one
	Package string // Debian's package
}

// The tools.
var (
	Clang = Tool{"clang", "IRLAB_CLANG", "clang"}
	Opt   = Tool{"opt", "IRLAB_OPT", "llvm"}
	Dis   = Tool{"llvm-dis", "IRLAB_LLVM_DIS", "llvm"}
	Lli   = Tool{"lli", "IRLAB_LLI", "llvm"}
)

// Find returns the path of the program that the tool's setting names, or else of the newest on
// PATH, under its plain name or one such as clang-19. For clang it is the newest whose IR the chosen
// opt reads as it is, if there is such a one. If there is no program it says what to install.
func Find(h host.Host, t Tool) (string, error) {
	if err := h.MayRun("run " + t.Name); err != nil {
		return "", err
	}
	if name := h.Getenv(t.Setting); name != "" {
		path, err := h.LookPath(name)
		if err != nil {
			return "", diag.Errorf(diag.Pos{}, "%s is set to %s, and there is no such program", t.Setting, name).
				WithHint("unset it, and the newest %s on PATH is used", t.Name)
		}
		return path, nil
	}
	paths := t.candidates(h)
	if len(paths) == 0 {
		return "", diag.Errorf(diag.Pos{}, "this needs %s, and there is none on PATH", t.Name).
			WithHint("install it (%s), or set %s to its path", t.howToInstall(), t.Setting)
	}
	if t == Clang {
		paths = fitting(h, paths)
	}
	best := paths[0]
	for _, path := range paths[1:] {
		if Version(h, path) > Version(h, best) {
			best = path
		}
	}
	return best, nil
}

// fitting returns the clangs that are no newer than opt, or all if there is no such clang or no opt.
func fitting(h host.Host, clangs []string) []string {
	opt, err := Find(h, Opt)
	if err != nil || len(clangs) == 1 {
		return clangs
	}
	fit := slices.DeleteFunc(slices.Clone(clangs), func(clang string) bool { return Version(h, clang) > Version(h, opt) })
	if len(fit) == 0 {
		return clangs
	}
	return fit
}

func (t Tool) howToInstall() string {
	switch runtime.GOOS {
	case "darwin":
		return "brew install llvm"
	case "windows":
		return "winget install LLVM.LLVM"
	}
	return "on Debian and Ubuntu: sudo apt install " + t.Package
}

// candidates lists the tool's programs in the order of PATH. As in package exec, one in the
// current folder is never chosen by accident.
func (t Tool) candidates(h host.Host) []string {
	pattern := regexp.MustCompile(`^` + regexp.QuoteMeta(t.Name) + `(-\d+(\.\d+)*)?(\.exe)?$`)
	var paths []string
	for _, dir := range filepath.SplitList(h.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		entries, _ := h.Files().ReadDir(dir) // PATH often has folders that do not exist
		for _, entry := range entries {
			if name := entry.Name(); strings.HasPrefix(name, t.Name) && pattern.MatchString(name) {
				if path, err := h.LookPath(filepath.Join(dir, name)); err == nil {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

var versions sync.Map // from path to major version

// Version returns the major version of the program at path, or 0 if it does not tell. The program
// is asked only if its path does not say.
func Version(h host.Host, path string) int {
	if known, ok := versions.Load(path); ok {
		return known.(int)
	}
	inPath := regexp.MustCompile(`-(\d+)[.\d]*(?:\.exe|[/\\]bin[/\\][^/\\]+)?$`)
	match := inPath.FindStringSubmatch(filepath.Base(path))
	if target, err := filepath.EvalSymlinks(path); match == nil && err == nil && strings.Contains(target, "llvm-") {
		match = inPath.FindStringSubmatch(target)
	}
	if match == nil {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		out, _ := run(ctx, h, path, "", "--version")
		match = regexp.MustCompile(`version (\d+)`).FindStringSubmatch(out)
	}
	version := 0
	if match != nil {
		version, _ = strconv.Atoi(match[1])
	}
	versions.Store(path, version)
	return version
}

// Run runs a tool on the given input, and returns its output. If the tool fails, the error holds
// the start of what it said.
func Run(ctx context.Context, h host.Host, t Tool, stdin string, args ...string) (string, error) {
	path, err := Find(h, t)
	if err != nil {
		return "", err
	}
	return run(ctx, h, path, stdin, args...)
}

func run(ctx context.Context, h host.Host, path, stdin string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := h.Command(ctx, path, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	e := diag.Errorf(diag.Pos{}, "%s failed: %v", filepath.Base(path), err)
	if status, _ := host.ExitStatus(err); status == 1 && stderr.Len() > 0 {
		e.Message = filepath.Base(path) + " failed:"
	}
	e.Notes = firstLines(stderr.String())
	return "", e
}

func firstLines(text string) []string {
	const most, longest = 30, 400
	var lines []string
	for line := range strings.Lines(text) {
		if len(lines) == most {
			return append(lines, "...")
		}
		line = strings.TrimRight(line, "\r\n")
		lines = append(lines, strings.ToValidUTF8(line[:min(len(line), longest)], ""))
	}
	return lines
}
