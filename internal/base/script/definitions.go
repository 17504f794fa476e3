package script

import "strings"

// Defines reports whether code begins an entity at the top level of a module, and gives the name
// that it defines, with its sigil, if it has one.
func Defines(code string) (name string, ok bool) {
	word, rest := FirstWord(code)
	if strings.HasPrefix(rest, ":") {
		return "", false // a label
	}
	switch word {
	case "define", "declare":
		return firstName(code, '@'), true
	case "attributes":
		return firstName(code, '#'), true
	case "source_filename", "target", "uselistorder_bb":
		return "", true
	case "module":
		return "", strings.HasPrefix(strings.TrimSpace(rest), "asm")
	}
	if code == "" || !strings.Contains("@%!$^", code[:1]) {
		return "", false
	}
	name = code[:NameEnd(code, 1)]
	value, assigned := strings.CutPrefix(strings.TrimSpace(code[len(name):]), "=")
	word, _ = FirstWord(strings.TrimSpace(value))
	return name, assigned && (code[0] != '%' || word == "type") && !strings.Contains(word, "Create")
}

func firstName(code string, sigil byte) string {
	for i, c := range Unquoted(code) {
		if c == sigil {
			return code[i:NameEnd(code, i+1)]
		}
	}
	return ""
}

// joinDefinitions makes one entry of neighbouring definitions that cannot be read apart: those of
// a whole module, a use and the definition that follows it, and a metadata node or attribute group
// and its users, whose numbers mean something only to each other.
func (s *splitter) joinDefinitions() {
	entries, spans := s.Entries[:0], s.spans[:0]
	known := map[string]bool{}
	for i := 0; i < len(s.Entries); {
		reach := s.reaches(i, known)
		for _, at := range s.spans[i : i+len(reach)] {
			if name, ok := Defines(s.lines[at.first].code()); ok && strings.HasPrefix(name, "@") {
				known[name] = true
			}
		}
		for first, end := 0, 0; first < len(reach); first = end + 1 {
			end = reach[first]
			for k := first; k <= end; k++ {
				end = max(end, reach[k])
			}
			e, at := s.Entries[i+end], s.spans[i+end]
			e.Comments = s.Entries[i+first].Comments
			at.first = s.spans[i+first].first
			entries, spans = append(entries, e), append(spans, at)
		}
		i += len(reach)
	}
	s.Entries, s.spans = entries, spans
}

// reaches takes the run of definitions that starts at entry first, or else that entry alone, and
// gives for each member the last member that must be read together with it. A global that the
// text has defined before is known, and its users need not wait for its next definition.
func (s *splitter) reaches(first int, known map[string]bool) []int {
	defined := map[string]int{}
	n, whole := 0, false
	for i := first; i < len(s.Entries); i++ {
		code := s.lines[s.spans[i].first].code()
		name, ok := Defines(code)
		_, again := defined[name]
		opensModule := strings.HasPrefix(code, "source_filename")
		if !ok || again && name != "" || opensModule && whole || strings.HasPrefix(code, "define") && !HasBody(s.lines[s.spans[i].last].code()) {
			break
		}
		defined[name] = n
		whole = whole || opensModule
		n++
		if len(s.Entries[i].Expectations) > 0 {
			break
		}
	}
	reach := make([]int, max(n, 1))
	for k := range n {
		reach[k] = max(reach[k], k)
		at := s.spans[first+k]
		for _, l := range s.lines[at.first : at.last+1] {
			for i, c := range Unquoted(l.text) {
				if strings.IndexByte("@%!#$", c) < 0 {
					continue
				}
				name := l.text[i:NameEnd(l.text, i+1)]
				if other, ok := defined[name]; ok && (other > k && !known[name] || c == '!' || c == '#') {
					reach[min(k, other)] = max(reach[min(k, other)], k, other)
				}
			}
		}
	}
	if whole {
		reach[0] = n - 1
	}
	return reach
}

// HasBody reports whether a define ends in a brace, and so is more than a function's first line.
func HasBody(text string) bool {
	last := byte(0)
	for _, c := range Unquoted(text) {
		if c > ' ' {
			last = c
		}
	}
	return last == '}'
}
