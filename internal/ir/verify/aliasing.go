package verify

import (
	"irlab/internal/ir"
	"irlab/internal/ir/modflag"
)

// This file has the rules about the metadata of alias analysis: scopes, and the types behind !tbaa.

func scopeListProblem(list *ir.Node) string {
	for _, f := range list.Fields {
		scope := asNode(f.Value)
		domain := asNode(member(scope, 1))
		switch {
		case isMissing(scope) || isMissing(domain):
		case !isIdentified(scope, 2) || domain == nil:
			return `needs a list of scopes, each of the form !{ITSELF OR A STRING, DOMAIN} with perhaps a name at the end`
		case !isIdentified(domain, 1):
			return `needs each scope's domain to be of the form !{ITSELF OR A STRING} with perhaps a name at the end`
		}
	}
	return ""
}

// isIdentified reports whether n begins with itself or a string, and has size members and then perhaps a name.
func isIdentified(n *ir.Node, size int) bool {
	if n == nil || asNode(member(n, 0)) != n && !isString(member(n, 0)) {
		return false
	}
	return len(n.Fields) == size || len(n.Fields) == size+1 && isString(member(n, size))
}

// longestTypePath bounds a walk through TBAA types, which may form a cycle.
const longestTypePath = 10_000

// accessTagProblem checks a !tbaa tag, which says that an access of one type lies at an offset in another.
func accessTagProblem(tag *ir.Node) string {
	const form = "needs a tag of the form !{BASE TYPE, ACCESS TYPE, i64 OFFSET}"
	base := asNode(member(tag, 0))
	access := asNode(member(tag, 1))
	offset := asInt(member(tag, 2))
	if base == nil || len(tag.Fields) < 3 {
		// In the oldest form, which LLVM upgrades, the tag is the type itself.
		if !isString(member(tag, 0)) || len(tag.Fields) > 3 || !isBelowRoot(asNode(member(tag, 1))) {
			return form
		}
		return ""
	}
	if isMissing(base) || isMissing(access) {
		return ""
	}
	if access == nil || offset == nil {
		return form
	}
	size := 3
	sized := hasSizes(access)
	if sized {
		size = 4
	}
	immutable := asInt(member(tag, size))
	switch {
	case len(tag.Fields) < size || len(tag.Fields) > size+1:
		return form
	case len(tag.Fields) > size && (immutable == nil || immutable.Lo > 1):
		return "can end only with 0, or with 1 for memory that never changes"
	case !sized && !isScalarType(access):
		return phrase(`needs an access type of the form !{!"name", PARENT, i64 0} that leads to a root, and %s is not one`, access)
	}
	return accessPathProblem(base, access, offset.Lo, sized)
}

// hasSizes reports whether a type is of the newer form, which begins with its parent and its size.
func hasSizes(t *ir.Node) bool { return len(t.Fields) >= 3 && asNode(member(t, 0)) != nil }

func isRootType(t *ir.Node) bool { return len(t.Fields) < 2 }

func isScalarType(t *ir.Node) bool { return !isRootType(t) && isBelowRoot(t) }

// isBelowRoot reports whether t is a root, or a scalar type whose parents lead to one.
func isBelowRoot(t *ir.Node) bool {
	for range longestTypePath {
		if t == nil || isRootType(t) {
			return t != nil
		}
		offset := asInt(member(t, 2))
		if !isString(member(t, 0)) || len(t.Fields) > 3 || len(t.Fields) == 3 && (offset == nil || !offset.IsZero()) {
			return false
		}
		t = asNode(member(t, 1))
	}
	return false
}

// accessPathProblem goes from the base type down through the fields at an offset, and must meet the access type.
func accessPathProblem(base, access *ir.Node, offset uint64, sized bool) string {
	missed := phrase("says that %s has %s at offset %d, and it has not", base, access, offset)
	t := base
	for range longestTypePath {
		switch {
		case t == nil:
			return missed
		case isMissing(t) || offset == 0 && modflag.SameValue(t, access):
			return ""
		case t == access || isRootType(t):
			return missed
		}
		inner, start, problem := fieldAt(t, offset, sized)
		if problem != "" {
			return problem
		}
		t = inner
		offset -= start
	}
	return phrase("has types that contain each other, from %s on", base)
}

// fieldAt returns the last field of a type that starts at or before an offset, or a scalar's parent.
func fieldAt(t *ir.Node, offset uint64, sized bool) (field *ir.Node, start uint64, problem string) {
	first, stride := 1, 2
	if sized {
		first, stride = 3, 3
	}
	switch {
	case sized && len(t.Fields) == 3:
		return asNode(member(t, 0)), 0, ""
	case !sized && len(t.Fields) == 2:
		return asNode(member(t, 1)), 0, ""
	case !sized && !isString(member(t, 0)):
		return nil, 0, phrase("has a type %s that does not begin with its name", t)
	}
	var previous uint64
	for i := first; i < len(t.Fields); i += stride {
		inner, at := asNode(member(t, i)), asInt(member(t, i+1))
		if inner == nil || at == nil || at.Lo < previous {
			return nil, 0, phrase("needs the fields of %s to be types with rising offsets", t)
		}
		if at.Lo <= offset {
			field, start = inner, at.Lo
		}
		previous = at.Lo
	}
	return field, start, ""
}
