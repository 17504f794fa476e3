package commands

import (
	"io"
	"os"
	"testing"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

// BenchmarkTypes reports the time of `types`, with its table written out, as a share of the time to
// read the module. IRLAB_TYPES_MODULE names a .ll file; the default is three stb libraries at -O0.
func BenchmarkTypes(b *testing.B) {
	const stb = "#define STB_IMAGE_IMPLEMENTATION\n#define STB_TRUETYPE_IMPLEMENTATION\n" +
		"#include <stb/stb_image.h>\n#include <stb/stb_truetype.h>\n#include <stb/stb_vorbis.h>\n"
	text, err := os.ReadFile(os.Getenv("IRLAB_TYPES_MODULE"))
	if err != nil {
		text = []byte(testenv.Output(b, stb, "clang-19", "-g", "-S", "-emit-llvm", "-xc", "-", "-o", "-"))
	}
	console := Console{Show: func(v view.View) { _ = view.WriteText(io.Discard, v, false) }}
	var reading, typing time.Duration
	for b.Loop() {
		start := time.Now()
		m, err := asm.ParseString("big.ll", string(text))
		if err != nil {
			b.Fatal(err)
		}
		reading += time.Since(start)
		lab := New(Options{})
		if err := lab.session.Do("open", func() error { lab.session.Replace(m); return nil }); err != nil {
			b.Fatal(err)
		}
		start = time.Now()
		if err := lab.PlayAll(b.Context(), &diag.Source{Name: "bench", Text: "types"}, console); err != nil {
			b.Fatal(err)
		}
		typing += time.Since(start)
	}
	b.ReportMetric(float64(typing)/float64(reading), "types/read")
}
