package cli

import (
	"strings"
	"testing"
)

const twoLoops = `
@g = global i32 0
define void @f(i32 %a, i1 %c) {
entry:
  br label %first
first:
  %m = mul i32 %a, %a
  store i32 %m, ptr @g
  br i1 %c, label %first, label %between
between:
  br label %second
second:
  %s = shl i32 %a, 1
  store volatile i32 %s, ptr @g
  br i1 %c, label %second, label %done
done:
  ret void
}
`

func TestOptCommand(t *testing.T) {
	const zeros = "LICM_NoPreheader = 0\nLICM_BadStore = 0\nLICM_BadCalls = 0\n"
	dir := folderWith(t, map[string]string{"f.ll": twoLoops, "broken.ll": "define void @f() {\nentry:\n  %x = add i32 %x, 1\n  ret void\n}\n"})
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string // parts of each
	}{
		{"-p licm --stats -", 0, "entry:\n  %m = mul", "LICM_Basic = 2\nLICM_LoadHoist = 0\nLICM_StoreSink = 1\nLICM_LoadSink = 0\n" + zeros},
		{"--stats f.ll", 0, "define void @f", "LICM_Basic = 0\n"},
		{"-S -passes=licm --stats f.ll", 0, "", "LICM_Basic = 2\n"},
		{"-p licm --no-store-sink --stats f.ll", 0, "", "LICM_StoreSink = 0\n"},
		{"-p licm --function f --loop second --stats f.ll", 0, "", "LICM_Basic = 1\n"},
		{"-p mem2reg f.ll", 0, "define void @f", "mem2reg changed nothing: there is no alloca"},
		{"-p lcim f.ll", statusUsage, "", "did you mean licm?"},
		{"-p mem2reg --no-basic f.ll", statusUsage, "", "mem2reg has no option"},
		{"-p licm --function g f.ll", statusFailed, "", "does not define a function @g"},
		{"-p licm broken.ll", statusFailed, "", "broken.ll:3"},
	} {
		r := spawn(t, dir, twoLoops, strings.Fields("opt "+c.args)...)
		if r.status != c.status || !strings.Contains(r.stdout, c.stdout) || !strings.Contains(r.stderr, c.stderr) || r.status != 0 && r.stdout != "" {
			t.Errorf("opt %s: got %+v", c.args, r)
		}
	}
	r := spawn(t, dir, "", "opt", "-p", "licm", "f.ll", "-o", "f.ll")
	if r.status != 0 || !strings.Contains(r.stderr, "f.ll.bak") || !strings.Contains(contents(t, dir, "f.ll"), "entry:\n  %m = mul") {
		t.Errorf("writing over the input: got %+v", r)
	}
}
