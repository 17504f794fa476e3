package engine

import (
	"path/filepath"
	"strings"

	"irlab/internal/host"
	"irlab/internal/ir"
)

// maxSource is the size of the largest source file whose lines are quoted.
const maxSource = 16 << 20

// SourceReader returns a function for [Fault.Source], which reads each file once. Debug information
// can name any path, so it opens only ordinary files.
func SourceReader(h host.Host) func(ir.SourceLine) string {
	files := map[string][]string{}
	return func(at ir.SourceLine) string {
		path := at.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(at.Directory, path)
		}
		lines, known := files[path]
		if !known {
			lines = SourceLines(h, path)
			files[path] = lines
		}
		if at.Line < 1 || at.Line > len(lines) {
			return ""
		}
		return lines[at.Line-1]
	}
}

// SourceLines returns the lines of a source file, or nil if it cannot be quoted.
func SourceLines(h host.Host, path string) []string {
	info, err := h.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSource {
		return nil
	}
	src, err := h.ReadText(path)
	if err != nil {
		return nil
	}
	return strings.Split(src.Text, "\n")
}
