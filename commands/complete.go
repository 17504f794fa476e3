package commands

import (
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
)

// A completer returns words that could stand where word is being typed, after the given earlier
// words of the command. Those that do not begin with word are dropped for it.
type completer func(l *Lab, word string, earlier []string) []string

// Complete returns the words that could replace text[start:], which is the word being typed at the
// end of text. They are sorted, and each begins with that word.
func (l *Lab) Complete(text string) (start int, words []string) {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	if script.CodeEnd(line) < len(line) {
		return len(text), nil
	}
	word, words := l.candidates(strings.TrimLeft(line, " \t"))
	words = slices.DeleteFunc(words, func(w string) bool { return !strings.HasPrefix(w, word) })
	slices.Sort(words)
	return len(text) - len(word), slices.Compact(words)
}

func (l *Lab) candidates(line string) (word string, words []string) {
	word = lastWord(line, " \t(),[]{}<>=*")
	name, rest := script.FirstWord(line)
	if cmd := byName()[name]; cmd != nil && rest != "" {
		if whole := lastWord(line, " \t,"); !strings.Contains(whole, "(") {
			word = whole
		}
		switch {
		case strings.HasPrefix(word, "-"):
			for _, f := range cmd.flags {
				words = append(words, f.spelling())
			}
		case cmd.complete != nil:
			words = cmd.complete(l, word, strings.Fields(strings.TrimSuffix(rest, word)))
		}
		return word, words
	}
	if strings.HasSuffix(line, "->"+word) {
		return word, builder.Names()
	}
	// A block's name may have a dot too, but hardly a capital after it.
	if receiver, member, ok := strings.Cut(word, "."); ok && !strings.ContainsAny(receiver, "%@") && (receiver == "builder" || member != strings.ToLower(member)) {
		return member, builder.Names()
	}
	switch before := strings.TrimSpace(strings.TrimSuffix(line, word)); {
	case before == "" && !strings.ContainsAny(word, "%@"):
		return word, slices.Concat(commandNames(), builder.Names(), slices.Collect(ir.OpcodeNames), []string{"define", "declare"})
	case strings.HasSuffix(before, "="):
		return word, slices.Concat(builder.Names(), slices.Collect(ir.OpcodeNames), []string{"type", "global", "constant"})
	}
	words = slices.Concat(completeValues(l, word, nil), completeBlocks(l, word, nil), completeTypes(l, word, nil))
	if len(word) > 1 && word[0] == '@' {
		for _, name := range builder.SelfDeclaring() {
			words = append(words, "@"+name)
		}
	}
	return word, words
}

// lastWord returns what follows the last separator that no backslash protects.
func lastWord(line, separators string) string {
	for i := len(line) - 1; i >= 0; i-- {
		if strings.IndexByte(separators, line[i]) >= 0 && (i == 0 || line[i-1] != '\\') {
			return line[i+1:]
		}
	}
	return line
}

// completeWords offers fixed words.
func completeWords(words ...string) completer {
	return func(*Lab, string, []string) []string { return slices.Clone(words) }
}

// completeAny offers what any of the completers does.
func completeAny(completers ...completer) completer {
	return func(l *Lab, word string, earlier []string) (words []string) {
		for _, complete := range completers {
			words = append(words, complete(l, word, earlier)...)
		}
		return words
	}
}

func completeCheckpoints(l *Lab, _ string, _ []string) []string { return l.session.Checkpoints() }

// symbolsLike returns the globals that pass a test and may begin with word.
func symbolsLike(l *Lab, word string, test func(ir.GlobalValue) bool) (words []string) {
	if word != "" && word[0] != '@' {
		return nil
	}
	for _, g := range l.session.Module().WithPrefix(strings.TrimLeft(word, `@"`)) {
		if test(g) {
			words = append(words, ir.Ref(g))
		}
	}
	return words
}

// completeFunctions offers the functions that have a body.
func completeFunctions(l *Lab, word string, _ []string) []string {
	return symbolsLike(l, word, func(g ir.GlobalValue) bool {
		f, ok := g.(*ir.Func)
		return ok && !f.IsDeclaration()
	})
}

// completeValues offers the globals, and the values and blocks of the current function.
func completeValues(l *Lab, word string, _ []string) []string {
	words := symbolsLike(l, word, func(ir.GlobalValue) bool { return true })
	if f := l.current(); f != nil {
		for v := range f.Locals() {
			words = append(words, ir.Ref(v))
		}
	}
	return words
}

// completeBlocks offers the blocks of the current function, without their %.
func completeBlocks(l *Lab, _ string, _ []string) (words []string) {
	if f := l.current(); f != nil {
		for _, b := range f.Blocks() {
			words = append(words, blockName(b))
		}
	}
	return words
}

func completeTypes(l *Lab, word string, _ []string) (words []string) {
	types := slices.Concat(ir.KeywordTypes, []*ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64})
	prefix := ""
	if strings.HasPrefix(word, "%") {
		types = l.session.Module().Types()
		prefix = strings.TrimLeft(word, `%"`)
	}
	for _, t := range types {
		if strings.HasPrefix(t.Name, prefix) {
			words = append(words, t.String())
		}
	}
	return words
}

// completeFiles offers folders, and the files with one of the extensions.
func completeFiles(extensions ...string) completer {
	return func(l *Lab, word string, _ []string) (words []string) {
		typed := word[:strings.LastIndexByte(word, '/')+1]
		base := word[strings.LastIndexByte(word, '/')+1:]
		entries, _ := l.Host.Files().ReadDir(l.resolve(arg{text: typed + "."}.value())) // no folder, no words
		for _, e := range entries {
			name := strings.ReplaceAll(e.Name(), " ", `\ `)
			switch {
			case name[0] == '.' && base == "":
			case e.IsDir():
				words = append(words, typed+name+"/")
			case len(extensions) == 0 || slices.Contains(extensions, filepath.Ext(name)):
				words = append(words, typed+name)
			}
		}
		return words
	}
}
