package gccjit

import (
	"fmt"
	"path/filepath"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

// pathVariable names the library, for a system that keeps it in an unusual place.
const pathVariable = "IRLAB_LIBGCCJIT"

// A Library is an installed libgccjit.
type Library struct {
	Path string
	// Identity changes whenever the file is replaced, by another version or another build of the
	// same one. Unlike the version number, it is known without loading the library.
	Identity string

	host host.Host
}

var folders = []string{"/usr/local/lib64", "/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"}

const installHint = "install it with `apt install libgccjit-12-dev` (or a later version) on Debian and Ubuntu, " +
	"`dnf install libgccjit` on Fedora, or `pacman -S libgccjit` on Arch; or set " + pathVariable + " to its path"

// Find looks for the library, and does not load it. The error says what to install.
func Find(h host.Host) (*Library, error) {
	if err := h.MayRun("use the native engine"); err != nil {
		return nil, err
	}
	if unavailable != "" {
		return nil, &diag.Error{Message: "the native engine is unavailable: " + unavailable, Hint: "`engine quick` and `emit c++` work everywhere"}
	}
	if path := h.Getenv(pathVariable); path != "" {
		if lib := at(h, path); lib != nil {
			return lib, nil
		}
		return nil, &diag.Error{Message: fmt.Sprintf("libgccjit is not at %s, where %s says it is", path, pathVariable), Hint: installHint}
	}
	for _, folder := range append(filepath.SplitList(h.Getenv("LD_LIBRARY_PATH")), folders...) {
		if lib := at(h, filepath.Join(folder, "libgccjit.so.0")); lib != nil && filepath.IsAbs(folder) {
			return lib, nil
		}
	}
	return nil, &diag.Error{Message: "native code needs libgccjit, which is not installed", Hint: installHint}
}

func at(h host.Host, path string) *Library {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil
	}
	info, err := h.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return &Library{path, fmt.Sprintf("%s %d %d", path, info.Size(), info.ModTime().UnixNano()), h}
}

// A Product is what a compilation made.
type Product struct {
	Data    []byte
	Version string // of GCC, as in "12.2.0"; " -O0" follows if the code could not be optimised
}
