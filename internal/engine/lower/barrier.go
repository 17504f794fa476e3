package lower

import (
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// barrier lowers inline assembly that has no instructions, by which programs hide values from the
// optimiser. An output gets the input that is tied to it. With none it is undefined or, in memory, stays.
func (l *lowerer) barrier(in *ir.Instr, constraints string) []Value {
	type output struct {
		typ     *ir.Type
		address ir.Value // if it is in memory
		values  []Value
	}
	var outputs []output
	args, results := 0, []*ir.Type{in.Type()}
	if in.Type().Kind == ir.StructKind {
		results = in.Type().Fields
	}
	for c := range strings.FieldsFuncSeq(constraints, func(r rune) bool { return r == ',' }) {
		switch {
		case c[0] == '~' || c[0] == '!':
			continue
		case c[0] == '=' && !strings.Contains(c, "*"):
			outputs = append(outputs, output{typ: results[0], values: l.filled(results[0], Undef)})
			results = results[1:]
			continue
		case c[0] == '=':
			pointee, _ := in.CallAttrs().Param(args).Find("elementtype")
			outputs = append(outputs, output{typ: pointee.Type, address: in.Args()[args]})
		default:
			first, _, _ := strings.Cut(c, "|")
			if n, err := strconv.Atoi(first); err == nil {
				outputs[n].values = l.tied(in.Args()[args], outputs[n].typ)
			}
		}
		args++
	}
	var values []Value
	for _, o := range outputs {
		if o.address == nil {
			values = append(values, o.values...)
		} else if o.values != nil {
			l.store(o.typ, o.values, o.address)
		}
	}
	return values
}

// tied returns an input as the output of type t that shares its register.
func (l *lowerer) tied(input ir.Value, t *ir.Type) []Value {
	if input.Type() == t {
		return l.values(input)
	}
	if l.size(input.Type()) < l.size(t) {
		panic(unsupported("inline assembly cannot be run"))
	}
	return l.reinterpret(l.values(input), l.split(t))
}
