package cpp

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
)

//go:embed support.hpp
var supportSource string

// support returns the parts of support.hpp that some code uses, in a namespace, or "" if it uses none.
func support(code string) string {
	used := map[string]bool{}
	for _, match := range regexp.MustCompile(`ir::\w+`).FindAllString(code, -1) {
		used[strings.TrimPrefix(match, "ir::")] = true
	}
	text := ""
	for _, part := range slices.Backward(strings.Split(strings.ReplaceAll(supportSource, "\r", ""), "//:")[1:]) {
		heading, body, _ := strings.Cut(part, "\n")
		defines, uses, _ := strings.Cut(heading, "<")
		if slices.ContainsFunc(strings.Fields(defines), func(name string) bool { return used[name] }) {
			text = body + text
			for name := range strings.FieldsSeq(uses) {
				used[name] = true
			}
		}
	}
	if text == "" {
		return ""
	}
	return "namespace ir {\n" + text + "} // namespace ir\n"
}
