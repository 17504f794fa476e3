package repl

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/view/ipynb"
)

func TestACellThatIsTaggedMayFail(t *testing.T) {
	for metadata, mayFail := range map[string]bool{`{"tags": ["slow", "raises-exception"]}`: true, `{"tags": ["slow"]}`: false, `{"tags": 3}`: false} {
		nb := ipynb.New()
		nb.Add(ipynb.Code, "define void @f()")
		nb.Add(ipynb.Code, "%slot = alloca i8\nnonsense")
		nb.Add(ipynb.Code, "assert no alloca in @f")
		nb.Cells[1].Metadata = json.RawMessage(metadata)
		data, err := nb.Encode()
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "lesson.ipynb")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		for _, mode := range []Mode{Show, Check, Update} {
			player := &Player{Streams: Streams{In: strings.NewReader(""), Out: &said, Err: &said}, Mode: mode}
			if err := player.File(t.Context(), path); (err == nil) != mayFail {
				t.Errorf("%s, mode %d: got %v", metadata, mode, err)
			}
		}
		src := &diag.Source{Name: "command", Text: commands.OpeningCommand(path)}
		if err := commands.New(commands.Options{}).PlayAll(t.Context(), src, commands.Console{}); (err == nil) != mayFail {
			t.Errorf("%s, sourced: got %v", metadata, err)
		}
	}
}
