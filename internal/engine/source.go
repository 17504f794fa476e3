package engine

import (
	"os"
	"path/filepath"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// maxSource is the size of the largest source file whose lines are quoted.
const maxSource = 16 << 20

// SourceReader returns a function for [Fault.Source], which reads each file once. Debug information
// can name any path, so it opens only ordinary files, and only those that mayRead allows.
func SourceReader(mayRead func(path string) bool) func(ir.SourceLine) string {
	files := map[string][]string{}
	return func(at ir.SourceLine) string {
		path := at.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(at.Directory, path)
		}
		lines, ok := files[path]
		if !ok && mayRead(path) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSource {
				if src, err := diag.ReadFile(path); err == nil {
					lines = strings.Split(src.Text, "\n")
				}
			}
		}
		if files[path] = lines; at.Line < 1 || at.Line > len(lines) {
			return ""
		}
		return lines[at.Line-1]
	}
}
