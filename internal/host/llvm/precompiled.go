package llvm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

// A browser has no clang. So the C files of a static site are compiled when the site is built, and
// their IR is stored under a hash of all that went into it. A file that has been changed since
// has another hash, and is refused: it never gets the old IR.

// PrecompiledDir is where a browser's host has that IR. web/extension/files.js serves it.
const PrecompiledDir = "/.precompiled"

// A Precompiler collects IR for a site.
type Precompiler struct {
	Root string // the folder that will be the site's top one
	Dir  string // the folder of the notebook that opens the files
	Keep func(name, text string)
}

type precompilerKey struct{}

// Attach returns a context under which each file that [Load] compiles is given to p.Keep.
func (p Precompiler) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, precompilerKey{}, p)
}

// precompiled returns the IR of a file that needs a tool. Outside a browser, compile makes it.
func precompiled(ctx context.Context, h host.Host, path string, flags []string, compile func(flags []string) (string, error)) (string, error) {
	if h.InBrowser() {
		text, err := h.ReadFile(PrecompiledDir + "/" + storedName(h, Precompiler{Root: "/", Dir: "."}, path, flags))
		if err != nil {
			return "", diag.Errorf(diag.Pos{}, "irlab in a browser has no clang, and this site did not compile %s as it is now, with these flags; "+
				"upload the .ll that `clang -S -emit-llvm -g` makes of it, or use an installed irlab", filepath.Base(path))
		}
		return string(text), nil
	}
	p, collecting := ctx.Value(precompilerKey{}).(Precompiler)
	if !collecting {
		return compile(flags)
	}
	// The debug info must name the sources as the browser will see them.
	root := p.Root + string(filepath.Separator)
	asOnSite := []string{"-working-directory", p.Dir, "-ffile-prefix-map=" + root + "=/", "-fdebug-compilation-dir=/"}
	text, err := compile(slices.Concat(flags, asOnSite))
	if err == nil {
		p.Keep(storedName(h, p, path, flags), strings.ReplaceAll(text, root, "/"))
	}
	return text, err
}

func storedName(h host.Host, p Precompiler, path string, flags []string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q\n", flags)
	for _, file := range WithHeaders(h, path, p.Dir, flags) {
		absolute, _ := filepath.Abs(file)
		onSite, _ := filepath.Rel(p.Root, absolute)
		fmt.Fprintf(sum, "%q %q\n", filepath.ToSlash(onSite), contents(h, file))
	}
	return fmt.Sprintf("%.16x.ll", sum.Sum(nil))
}

// contents leaves out what a browser's editor changes on its own: a byte-order mark, and line ends.
func contents(h host.Host, path string) string {
	data, _ := h.ReadFile(path) // compiling will say what is wrong
	text := strings.ToValidUTF8(strings.TrimPrefix(string(data), "\ufeff"), "\ufffd")
	if extension(path) == ".bc" {
		return string(data)
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// WithHeaders returns a source file, and the files that it may include, other than the system's.
// Folders that the flags name with -I start from dir.
func WithHeaders(h host.Host, path, dir string, flags []string) []string {
	var searched []string
	for i, flag := range flags {
		folder, ok := strings.CutPrefix(flag, "-I")
		if ok && folder == "" && i+1 < len(flags) {
			folder = flags[i+1]
		}
		if ok {
			searched = append(searched, filepath.Join(dir, folder))
		}
	}
	include := regexp.MustCompile(`(?m)^\s*#\s*(?:include|embed)\s*["<]([^">\n]+)`)
	files := []string{filepath.Clean(path)}
	for i := 0; i < len(files); i++ {
		for _, match := range include.FindAllStringSubmatch(contents(h, files[i]), -1) {
			for _, folder := range append([]string{filepath.Dir(files[i])}, searched...) {
				header := filepath.Join(folder, match[1])
				if !slices.Contains(files, header) && h.IsFile(header) {
					files = append(files, header)
				}
			}
		}
	}
	return files
}
