package star

import (
	"strings"
	"testing"

	"irlab/internal/base/diag"
)

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"def run(f):\n\tif f:\n\t\tprint(1)\n":                   "",
		"def run(f):\n\tprint(1,\n\t      2)\n":                  "",
		"```python\ndef run(f):\n    print(1)\n```\n":            "",
		"# mine\n    def run(f):\n\n        print(1)\n":          "",
		"    def run(f):\n        print(missing)\n":              "t.star:2:15: undefined: missing",
		"def run(f):\n    if f:\n        print(1)\n\tprint(2)\n": "t.star:4:2: the script is indented with both tabs and spaces",
		"def run(f):\n\tif f:\n        print(1)\n":               oneKindOfIndent,
		"def run(f):\n\u00a0\u00a0print(1)\n":                    "a no-break space",
		"def run(f):\n    print(\u201cone\u201d)\n":              "curly quotes",
	} {
		_, err := Compile(&diag.Source{Name: "t.star", Text: text})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
