package repl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/host"
)

func TestHeadings(t *testing.T) {
	const plain, refused = "", "refused"
	for comment, want := range map[string]string{
		"; test: doubles":                        "doubles 1",
		"; Test 2 - doubles, 3 points":           "doubles 3",
		"; Test 2 – doubles – 3 points":          "doubles 3",
		";; TEST #2. doubles [2.5 marks]":        "doubles 2.5",
		"; test 2) doubles (1 pt).":              "doubles 1",
		"; Test 2 (3 points): doubles":           "doubles 3",
		"; test: 3 points, doubles":              "doubles 3",
		"; test doubles, 3 points":               "doubles 3",
		"; test 2":                               "test 2 1",
		"; --- test: doubles ---":                "doubles 1",
		";=== Test case 2:\u00a0doubles ===":     "doubles 1",
		"// test: doubles, 3 points":             "doubles 3",
		"; test: joins 2 points, 3 points":       "joins 2 points 3",
		"; test: sorts 3 points quickly":         "sorts 3 points quickly 1",
		"; test that it doubles":                 plain,
		"; tests for the second assignment":      plain,
		"; testing is in total worth, 10 points": plain,
		"; the line through 2 points":            plain,
		"; Question 2: doubles, 3 points":        refused,
		"; doubles (3 points)":                   refused,
		"; tset: doubles":                        refused,
		"; Test two: doubles":                    refused,
		"; test: doubles, three points":          refused,
		"; test: doubles, points: 3":             refused,
		"; test: half, 1,5 points":               refused,
		"; test: doubles, -1 points":             refused,
		"verify ; test: doubles":                 refused,
		"; forbid: mem2rag":                      refused,
	} {
		path := filepath.Join(t.TempDir(), "tests.irl")
		if err := os.WriteFile(path, []byte("; test: first\r\nverify\r\n"+comment+"\r\nverify\r\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		exam, err := ReadExam(host.Host{}, path)
		got := plain
		switch {
		case err != nil && strings.Contains(err.Error(), "tests.irl:3:"):
			got = refused
		case err != nil:
			got = err.Error()
		case len(exam.Tests) == 2:
			got = fmt.Sprint(exam.Tests[1].Name, " ", exam.Tests[1].Points)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", comment, got, want)
		}
	}
}
