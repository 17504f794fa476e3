package commands

import (
	stdflag "flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"irlab/internal/ir/builder"
)

var updateManual = stdflag.Bool("update", false, "rewrite docs/commands.md")

func TestManual(t *testing.T) {
	const path = "../docs/commands.md"
	if *updateManual {
		if err := os.WriteFile(path, []byte(manual()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(path); string(have) != manual() {
		t.Error("docs/commands.md is stale: run go test ./commands -run TestManual -update")
	}
}

// manual returns the command reference, as Markdown.
func manual() string {
	var b strings.Builder
	b.WriteString("# Command reference\n\nThis page is generated from the command table, by `go test ./commands -run TestManual -update`. " +
		"`help` shows the same text. The examples start from [this module](../commands/testdata/example.ll).\n")
	for g := range numGroups {
		fmt.Fprintf(&b, "\n## %s\n", strings.TrimSuffix(sentence(g.String()), "."))
		if g == groupBuild {
			fmt.Fprintf(&b, "\n%s [Building](building.md) has the details.\n\n```\n%s\n```\n\n<details><summary>All builder calls</summary>\n\n```\n", buildHelp, buildExample)
			for _, name := range builder.Names() {
				b.WriteString(builder.Usage(name) + "\n")
			}
			b.WriteString("```\n\n</details>\n")
		}
		for _, cmd := range inGroup(g) {
			fmt.Fprintf(&b, "\n### %s\n\n`%s`\n\n%s %s\n", cmd.name, cmd.synopsis(), sentence(cmd.summary), cmd.help)
			if len(cmd.flags) > 0 {
				b.WriteString("\n")
			}
			for _, f := range cmd.flags {
				fmt.Fprintf(&b, "- `%s`: %s\n", strings.TrimSpace(f.spelling()+" "+f.value), f.help)
			}
			if cmd.example != "" {
				fmt.Fprintf(&b, "\n```\n%s\n```\n", cmd.example)
			}
		}
	}
	return b.String()
}
