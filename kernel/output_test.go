package kernel

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"irlab/internal/view"
	"irlab/internal/view/ipynb"
)

type recorder []string

func (r *recorder) stream(name, text string) { *r = append(*r, name+":"+text) }
func (r *recorder) display(b ipynb.Bundle)   { *r = append(*r, "display:"+b.Plain) }

func TestOutputKeepsItsOrderAndWholeCharacters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got recorder
		out := &output{to: &got}
		out.show(view.Text{Text: "a"})
		out.show(view.Text{Text: "b"})
		fmt.Fprint(out.writer("stdout"), "c")
		fmt.Fprint(out.writer("stdout"), "d\xe2\x82")
		time.Sleep(2 * flushDelay)
		out.flush()
		fmt.Fprint(out.writer("stdout"), "\xac")
		fmt.Fprint(out.writer("stderr"), "e")
		out.show(view.Text{Text: "f"})
		last := out.finish()
		if all := strings.Join(got, "|"); all != "display:a\nb|stdout:cd|stdout:€|stderr:e" || last.Plain != "f" {
			t.Errorf("got %q and then %q", all, last.Plain)
		}
	})
}

func TestAFloodIsBatchedAndCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got recorder
		out := &output{to: &got}
		line := strings.Repeat("x", 80)
		for range maxStreamBytes / 128 {
			fmt.Fprint(out.writer("stdout"), line)
			fmt.Fprint(out.writer("stderr"), line)
		}
		out.finish()
		if len(got) > maxSwitches+3 {
			t.Errorf("%d messages", len(got))
		}
		if last := got[len(got)-1]; !strings.Contains(last, fmt.Sprint(maxStreamBytes/4, " more bytes were left out")) {
			t.Errorf("the last message is %.200q", last)
		}
	})
}
