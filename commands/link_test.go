package commands

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOpenLinksSeveralFiles(t *testing.T) {
	lab := New(Options{})
	lab.Dir = t.TempDir()
	for name, text := range map[string]string{
		"a.ll":      "@n = internal global i32 1\ndeclare i32 @g()\ndefine i32 @f() {\n%x = call i32 @g()\n%n = load i32, ptr @n\n%y = add i32 %x, %n\nret i32 %y\n}",
		"b.ll":      "@n = internal global i32 20\ndefine i32 @g() {\n%n = load i32, ptr @n\nret i32 %n\n}",
		"b.ll a.ll": "define i32 @f() {\nret i32 7\n}",
	} {
		err := os.WriteFile(filepath.Join(lab.Dir, name), []byte(text), 0o666)
		if err != nil {
			t.Fatal(err)
		}
	}
	play(t, lab, "link", `open a.ll b.ll
run @f()
;= i32 21
open a.ll a.ll
;! @f is defined in both
open a.ll c.ll
;! cannot read c.ll
open b.ll a.ll
run @f()
;= i32 7`)
}
