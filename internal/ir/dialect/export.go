package dialect

import (
	"io"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// Export writes a module for another program. One that names no data layout gets the layout that
// irlab has assumed for it, because LLVM's own default differs: it aligns an i64 to four bytes.
func Export(w io.Writer, m *ir.Module) error {
	if m.DataLayout == "" {
		m.DataLayout = ir.HostLayout
		defer func() { m.DataLayout = "" }()
	}
	return asm.Write(w, m)
}

// Exported returns what [Export] writes.
func Exported(m *ir.Module) string {
	var text strings.Builder
	_ = Export(&text, m) // a Builder does not fail
	return text.String()
}
