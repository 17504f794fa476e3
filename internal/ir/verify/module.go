package verify

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/modflag"
)

// This file has the rules about a module as a whole: its layout, numbering, flags and named metadata.

// moduleMetadata checks the named metadata, and the debug info that ties functions together.
func (c *checker) moduleMetadata(funcs []*ir.Func) {
	flags := c.moduleFlags()
	if len(c.module.NamedNodes("llvm.dbg.cu")) > 0 && flags["Debug Info Version"] == nil {
		c.warnAt(diag.Pos{}, DebugInfo, "the module has debug info but does not give its version, so LLVM drops all of it").
			WithHint(`list !{i32 2, !"Debug Info Version", i32 3} in !llvm.module.flags`)
	}
	for _, name := range []string{"llvm.ident", "llvm.commandline"} {
		for _, n := range c.module.NamedNodes(name) {
			if !isMissing(n) && (len(n.Fields) != 1 || !isString(member(n, 0))) {
				c.errorAt(diag.Pos{}, Metadata, "each node of !%s holds one string, and %s does not", name, n)
			}
		}
	}
	c.compileUnits(funcs)
	c.fn = nil
	c.nodes()
}

// moduleFlags checks the flags, and returns them by name.
func (c *checker) moduleFlags() map[string]*ir.Node {
	flags := map[string]*ir.Node{}
	var requirements []*ir.Node
	for _, flag := range c.module.NamedNodes("llvm.module.flags") {
		if isMissing(flag) {
			continue
		}
		behaviour, name, value := modflag.Parse(flag)
		want := wantedInFlag(behaviour, name, value)
		switch {
		case behaviour == 0:
			c.errorAt(diag.Pos{}, Metadata, `the module flag %s is not of the form !{i32 BEHAVIOUR, !"name", VALUE}`, flag)
		case want != "":
			c.errorAt(diag.Pos{}, Metadata, "the value of the module flag %q must be %s", clip(name), want)
		case behaviour == modflag.Require:
			requirements = append(requirements, asNode(value))
		case flags[name] != nil:
			c.errorAt(diag.Pos{}, Metadata, "there are two module flags named %q", clip(name))
		default:
			flags[name] = flag
		}
	}
	for _, pair := range requirements {
		name := asText(member(pair, 0))
		if flags[name] == nil || !modflag.SameValue(member(flags[name], 2), member(pair, 1)) {
			c.errorAt(diag.Pos{}, Metadata, "a module flag requires %s, and there is no flag %q with that value", clip(asm.Node(pair)), clip(name))
		}
	}
	return flags
}

// wantedInFlag describes the value of a module flag, or returns "" if value is that.
func wantedInFlag(behaviour modflag.Behaviour, name string, value ir.Metadata) string {
	n := asNode(value)
	switch {
	case behaviour == modflag.Require && (n == nil || len(n.Fields) != 2 || !isString(member(n, 0))):
		return `of the form !{!"name", VALUE}`
	case (behaviour == modflag.Append || behaviour == modflag.AppendUnique) && n == nil:
		return "a list, !{...}"
	case behaviour == modflag.Min && (asInt(value) == nil || asInt(value).Signed().Sign() < 0):
		return "an integer, 0 or more"
	case (behaviour == modflag.Max || name == "wchar_size" || name == "SemanticInterposition") && asInt(value) == nil:
		return "an integer"
	}
	return ""
}

// globalNumbering checks that a text defines @0, @1 and so on in rising order.
func (c *checker) globalNumbering() {
	var previous ir.GlobalValue
	for g := range c.module.Symbols() {
		at := g.Sym().Origin
		if !g.Sym().IsNumbered() || !at.IsValid() {
			continue
		}
		if previous != nil && previous.Sym().Origin.Source == at.Source && number(g.Name()) < number(previous.Name()) {
			c.reportAt(at, wrong(-1, "%s is defined after %s, but numbered globals come in rising order", g, previous).as(Numbering).tolerate())
		}
		previous = g
	}
}

// dataLayout checks the parts of the layout that irlab has no use for, and so did not check as it read them.
func (c *checker) dataLayout() {
	for item := range strings.SplitSeq(c.module.DataLayout, "-") {
		want := ""
		if item != "" {
			want = wantedInLayout(item)
		}
		if want != "" {
			c.reportAt(diag.Pos{}, wrong(-1, "%q in the data layout %s", clip(item), want).as(Layout).tolerate())
		}
	}
}

func wantedInLayout(item string) string {
	fields := strings.Split(item[1:], ":")
	isZero := func(text string) bool { return number(text) == 0 }
	switch item[0] {
	case 'e', 'E':
		if len(item) > 1 {
			return "must be just e or E"
		}
	case 'm':
		if len(item) != 3 || item[1] != ':' || !strings.Contains("elomxwa", item[2:]) {
			return "must be m: and one of e, l, o, m, x, w and a"
		}
	case 'S':
		if !isAlignment(fields[0]) {
			return "needs an alignment in bits, such as S128"
		}
	case 'F':
		if len(item) < 3 || item[1] != 'i' && item[1] != 'n' || !isAlignment(item[2:]) {
			return "must be Fi or Fn and an alignment in bits"
		}
	case 'A', 'G', 'P':
		_, err := strconv.ParseUint(item[1:], 10, 24)
		if err != nil {
			return "needs the number of an address space"
		}
	case 'n':
		if fields[0] == "i" {
			fields = fields[1:]
		}
		if len(fields) == 0 || slices.ContainsFunc(fields, isZero) {
			return "needs numbers above zero"
		}
	case 'p':
		if len(fields) > 5 || len(fields) == 5 && number(fields[4]) > number(fields[1]) {
			return "can end only with the width of an index, which is at most that of a pointer"
		}
		return wantedOfAlignments(fields[min(2, len(fields)):min(4, len(fields))])
	case 'i', 'f', 'v':
		if isZero(fields[0]) || strings.HasPrefix(item, "i8:") && fields[1] != "8" {
			return "needs a width above zero, and i8 is always aligned to 8 bits"
		}
		return wantedOfAlignments(fields[1:])
	}
	return ""
}

// wantedOfAlignments checks the alignment that the ABI asks of a type, and perhaps a preferred one.
func wantedOfAlignments(fields []string) string {
	if len(fields) == 0 || len(fields) > 2 {
		return "needs an alignment, and perhaps a preferred one"
	}
	required, preferred := fields[0], fields[len(fields)-1]
	if !isAlignment(required) || !isAlignment(preferred) || number(preferred) < number(required) {
		return "needs alignments that are 8 bits or a higher power of two, the preferred one no less than the first"
	}
	return ""
}

func isAlignment(bits string) bool {
	n := number(bits)
	return n >= 8 && n < 1<<16 && isPowerOfTwo(n)
}
