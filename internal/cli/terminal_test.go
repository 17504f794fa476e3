package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"irlab/internal/base/testenv"
)

// A screen is a shell in a real terminal, by way of tmux.
type screen struct {
	*testing.T
	socket string
}

func newScreen(t *testing.T, dir string) screen {
	s := screen{t, filepath.Join(t.TempDir(), "s")}
	s.tmux("", "-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "60", "-c", dir,
		"-e", "IRLAB_TEST_AS_MAIN=1", "-e", "XDG_STATE_HOME="+dir, "-e", "IRLAB="+selfPath(t), "sh")
	return s
}

func (s screen) tmux(stdin string, args ...string) string {
	s.Helper()
	return testenv.Output(s, stdin, "tmux", append([]string{"-S", s.socket}, args...)...)
}

// expect sends keys, and waits until the last lines of the screen hold a text.
func (s screen) expect(want string, keys ...string) {
	s.Helper()
	if len(keys) > 0 {
		s.tmux("", append([]string{"send-keys"}, keys...)...)
	}
	text := ""
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if text = strings.TrimSpace(s.tmux("", "capture-pane", "-p", "-J")); strings.HasSuffix(strings.Join(strings.Fields(text), " "), want) {
			return
		}
	}
	s.Fatalf("after %q the screen does not end in %q:\n%s", keys, want, text)
}

func TestTerminal(t *testing.T) {
	big := "define i32 @big(i32 %v0) {\r\n"
	for i := range 500 {
		big += fmt.Sprintf("\t%%v%d = add\ti32 %%v%d, 1\r\n", i+1, i)
	}
	big += "\tret i32 %v500\r\n}"
	s := newScreen(t, folderWith(t, map[string]string{"twice.ll": twice}))
	defer s.tmux("", "kill-server")

	s.expect("irlab>", `sh -c 'echo $$ >pid; exec "$IRLAB"'`, "Enter")
	s.expect("open twice.ll", "open tw", "Tab")
	s.expect("@twice irlab>", "Enter")
	s.expect("irlab @spin:entry>", "define void @spin()", "Enter")
	s.expect("...>", "CreateCall(@puts,", "Enter")
	s.expect("(ptr @.str) irlab @spin:entry>", `"spinning")`, "Enter")
	s.expect("goes there irlab @spin:entry>", "CreateBr(again)", "Enter")
	s.expect("SetInsertPoint(again", "SetInsertPoint(ag", "Tab")
	s.expect("irlab @spin:again>", ")", "Enter")
	s.expect("%again irlab @spin:again>", "CreateBr(again)", "Enter")
	s.expect("run @spin() spinning", "run @spin()", "Enter")
	s.expect("irlab @spin:again>", "C-c")
	s.expect("i32 6 irlab @spin:again>", "run @twice(3)", "Enter")

	for i, flags := range []string{"-rp", "-r"} { // with and without the terminal's paste marks
		s.tmux(big, "load-buffer", "-")
		s.tmux("", "paste-buffer", flags)
		s.expect("...> }")
		s.expect("(i32 %v0) irlab>", "Enter")
		s.expect(fmt.Sprintf("i32 %d irlab>", 500+i), fmt.Sprintf("run @big(%d)", i), "Enter")
	}

	s.expect("@huge irlab>", "rename @big @huge", "Enter")
	s.tmux("", "run-shell", "kill -9 $(cat '#{pane_current_path}/pid')")
	s.expect("ready", "stty sane; clear; echo ready; read x", "C-j")
	s.expect("of history. irlab>", "Enter", `"$IRLAB" --resume`, "Enter")
	s.expect("rename @big @huge", "Up")
	s.expect("i32 502 irlab>", "C-u", "run @huge(2)", "Enter")
	s.expect("undid: rename @big @huge irlab>", "undo", "Enter")
}
