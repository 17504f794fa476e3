package ir

import "strconv"

// String returns t as IR writes it.
func (t *Type) String() string { return string(t.Append(nil)) }

// Append appends t as IR writes it; a named struct is its name.
func (t *Type) Append(b []byte) []byte {
	switch t.Kind {
	case IntKind:
		return strconv.AppendInt(append(b, 'i'), int64(t.Bits), 10)
	case PtrKind:
		if t.Elem != nil {
			return t.appendTypedPtr(b)
		}
		if t.AddrSpace != 0 {
			return append(strconv.AppendInt(append(b, "ptr addrspace("...), int64(t.AddrSpace), 10), ')')
		}
	case ArrayKind:
		b = strconv.AppendUint(append(b, '['), t.Len, 10)
		return append(t.Elem.Append(append(b, " x "...)), ']')
	case VectorKind:
		b = append(b, '<')
		if t.Scalable {
			b = append(b, "vscale x "...)
		}
		b = strconv.AppendUint(b, t.Len, 10)
		return append(t.Elem.Append(append(b, " x "...)), '>')
	case StructKind:
		switch {
		case t.Numbered:
			return append(append(b, '%'), t.Name...)
		case t.Named:
			return AppendName(append(b, '%'), t.Name)
		}
		return t.AppendBody(b)
	case FuncKind:
		b = appendTypes(append(t.Elem.Append(b), " ("...), t.Fields)
		if t.Variadic {
			if len(t.Fields) > 0 {
				b = append(b, ", "...)
			}
			b = append(b, "..."...)
		}
		return append(b, ')')
	case TargetKind:
		b = AppendQuoted(append(b, "target("...), t.Name)
		for _, f := range t.Fields {
			b = f.Append(append(b, ", "...))
		}
		for _, n := range t.Ints {
			b = strconv.AppendUint(append(b, ", "...), n, 10)
		}
		return append(b, ')')
	}
	return append(b, typeKeywords[t.Kind]...)
}

// AppendBody appends a struct's fields in their braces, or "opaque".
func (t *Type) AppendBody(b []byte) []byte {
	if t.Opaque {
		return append(b, "opaque"...)
	}
	if t.Packed {
		b = append(b, '<')
	}
	if len(t.Fields) == 0 {
		b = append(b, "{}"...)
	} else {
		b = append(appendTypes(append(b, "{ "...), t.Fields), " }"...)
	}
	if t.Packed {
		b = append(b, '>')
	}
	return b
}

func appendTypes(b []byte, types []*Type) []byte {
	for i, t := range types {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = t.Append(b)
	}
	return b
}

// IsNameByte reports whether c may stand in a name that has no quotes.
func IsNameByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '.' || c == '_' || c == '-' || c == '$'
}

// AppendName appends a name without its sigil, in quotes where LLVM would use them.
func AppendName(b []byte, name string) []byte {
	plain := name != "" && (name[0] < '0' || name[0] > '9')
	for i := 0; plain && i < len(name); i++ {
		plain = IsNameByte(name[i]) && name[i] != '$'
	}
	if plain {
		return append(b, name...)
	}
	return AppendQuoted(b, name)
}

// AppendQuoted appends s in double quotes, with LLVM's \XX escapes.
func AppendQuoted(b []byte, s string) []byte {
	const hex = "0123456789ABCDEF"
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '\\':
			b = append(b, `\\`...)
		case c < ' ' || c > '~' || c == '"':
			b = append(b, '\\', hex[c>>4], hex[c&15])
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

// AppendRef appends the way an operand refers to v: %x, %3 or @f. An unnamed value that is in no
// function has no number, and is "%?".
func AppendRef(b []byte, v Named) []byte {
	if g, ok := v.(GlobalValue); ok {
		if s := g.Sym(); s.numbered {
			return append(append(b, '@'), s.name...)
		}
		return AppendName(append(b, '@'), g.Name())
	}
	b = append(b, '%')
	if name := v.Name(); name != "" {
		return AppendName(b, name)
	}
	if n := Number(v.(Local)); n >= 0 {
		return strconv.AppendInt(b, int64(n), 10)
	}
	return append(b, '?')
}

// Ref returns the way an operand refers to v: %x, %3 or @f.
func Ref(v Named) string { return string(AppendRef(nil, v)) }
