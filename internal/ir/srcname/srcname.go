// Package srcname relates the symbols of a module to the names that they have in its C++, Rust or
// Fortran source, so that people can read and type those instead.
package srcname

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ianlancetaylor/demangle"

	"irlab/internal/ir"
)

// longest is the limit on a demangled name, as a power of two. A short symbol can stand for a huge one.
const longest = 12

// Of returns the source name of a global, with its parameters if the symbol has them, as in
// "geo::big<int>(int, int)". It is "" if the symbol itself is that name, and is readable as it is.
func Of(g ir.GlobalValue) string {
	if forms := formsOf(g); len(forms) > 0 {
		return forms[len(forms)-1]
	}
	return ""
}

// formsOf returns the ways to write a source name, from the briefest to the fullest: without its
// template arguments, with them, and with its parameters too.
func formsOf(g ir.GlobalValue) []string {
	symbol := g.Name()
	if !strings.HasPrefix(symbol, "_Z") && !strings.HasPrefix(symbol, "_R") {
		return plainForms(g)
	}
	full, err := demangle.ToString(symbol, demangle.MaxLength(longest))
	if err != nil {
		return plainForms(g)
	}
	bare := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(longest))
	named := demangle.Filter(symbol, demangle.NoParams, demangle.MaxLength(longest))
	if start := strings.Index(full, named+"("); start > 0 {
		full = full[start:] // a template's symbol has its result too
	}
	return []string{strings.ReplaceAll(bare, "::<>", ""), named, full}
}

// plainForms is for a symbol that is not mangled as C++ or Rust.
func plainForms(g ir.GlobalValue) []string {
	symbol := g.Name()
	described := g.Link().Meta.Get("dbg")
	if name := described.Text("name"); name != "" && name != symbol && described.Text("linkageName") == symbol {
		return []string{name}
	}
	// IR spells a letter such as ö by the numbers of its bytes.
	if utf8.ValidString(symbol) && utf8.RuneCountInString(symbol) < len(symbol) && !strings.ContainsFunc(symbol, unicode.IsControl) {
		return []string{symbol}
	}
	return nil
}

// squeeze drops the blanks, which nobody types as the demangler does.
func squeeze(name string) string { return strings.ReplaceAll(name, " ", "") }

// Find returns the globals that go by a source name. It may leave out parameters, template
// arguments and leading scopes. Whole names beat partial ones, and definitions beat declarations.
func Find(m *ir.Module, typed string) []ir.GlobalValue {
	typed = squeeze(typed)
	var whole, partial []ir.GlobalValue
	for g := range m.Symbols() {
		forms := formsOf(g)
		switch {
		case slices.ContainsFunc(forms, func(form string) bool { return squeeze(form) == typed }):
			whole = append(whole, g)
		case slices.ContainsFunc(forms, func(form string) bool { return strings.HasSuffix(squeeze(form), "::"+typed) }):
			partial = append(partial, g)
		}
	}
	found := whole
	if found == nil {
		found = partial
	}
	if defined := slices.DeleteFunc(slices.Clone(found), ir.GlobalValue.IsDeclaration); len(defined) > 0 {
		return defined
	}
	return found
}

// Labels has what to call the globals of a module on the screen. Each can be typed back.
type Labels map[string]string // by symbol

// LabelsOf gives each global that has a source name the briefest form of it that no other has.
func LabelsOf(m *ir.Module) Labels {
	forms := map[string][]string{}
	users := map[string]int{}
	for g := range m.Symbols() {
		forms[g.Name()] = formsOf(g)
		for _, form := range slices.Compact(append([]string{g.Name()}, forms[g.Name()]...)) {
			users[form]++
		}
	}
	labels := Labels{}
	for symbol, own := range forms {
		i := slices.IndexFunc(own, func(form string) bool { return users[form] == 1 })
		switch {
		case i < 0:
		case strings.ContainsAny(own[i], " ;(){}[]\",'=") || strings.Count(own[i], ":") != 2*strings.Count(own[i], "::"):
			labels[symbol] = `@"` + strings.NewReplacer(`\`, `\5C`, `"`, `\22`).Replace(own[i]) + `"`
		default:
			labels[symbol] = "@" + own[i]
		}
	}
	return labels
}

// For returns the label of the symbol with a name, or else that name as IR spells it.
func (labels Labels) For(symbol string) string {
	if label, ok := labels[symbol]; ok {
		return label
	}
	if strings.Trim(symbol, "0123456789") == "" {
		return "@" + symbol
	}
	return "@" + string(ir.AppendName(nil, symbol))
}
