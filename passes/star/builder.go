package star

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
)

// An irBuilder inserts before an instruction. Its methods are those of the lab's own builder: a
// call is spelled as the user would type it, with C++ variables for its arguments, and handed over.
type irBuilder struct {
	inert
	it     *interpreter
	before *ir.Instr
}

func newBuilder(c call) starlark.Value {
	var before arg[*ir.Instr]
	c.unpack("before", &before)
	return irBuilder{it: c.interpreter, before: before.v}
}

func (irBuilder) String() string        { return "IRBuilder" }
func (irBuilder) Type() string          { return "IRBuilder" }
func (irBuilder) Hash() (uint32, error) { return 0, errors.New("unhashable: IRBuilder") }
func (irBuilder) AttrNames() []string   { return nil }

// outsideFunction matches the calls that would add to the module, which a pass on one function may not.
var outsideFunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Create(Global|Block|Function)`) })

func (b irBuilder) Attr(name string) (starlark.Value, error) {
	if !strings.HasPrefix(name, "Create") || outsideFunction().MatchString(name) {
		return nil, nil
	}
	return b.it.builtin(name, b.create), nil
}

func (b irBuilder) create(c call) starlark.Value {
	c.requireLive(b.before)
	if len(c.named) > 0 {
		refuse("%s takes its arguments in order, without names", c.name)
	}
	e := c.edit()
	cursor := &builder.Cursor{Block: b.before.Block(), Before: b.before, Focus: c.function}
	statement := fmt.Sprintf("%s(%s)", c.name, c.spellAll(cursor, c.args))

	made := builder.New(e.Journal, cursor)
	if err := made.Run(&diag.Source{Name: c.name, Text: statement}, 0); err != nil {
		if located, ok := errors.AsType[*diag.Error](err); ok {
			err = errors.New(c.name + ": " + located.Message) // its place is in the statement, which the student never saw
		}
		panic(refusal{err})
	}
	for _, in := range made.Made {
		e.made(in, b.before)
	}
	if n := len(made.Made); n > 0 {
		return wrap(c.interpreter, made.Made[n-1])
	}
	return c.args[0] // a cast to the type that it has already
}

func (c call) spellAll(cursor *builder.Cursor, args starlark.Indexable) string {
	spelled := make([]string, args.Len())
	for i := range spelled {
		spelled[i] = c.spell(cursor, args.Index(i))
	}
	return strings.Join(spelled, ", ")
}

// spell writes an argument, and gives the cursor a variable for each value or type.
func (c call) spell(cursor *builder.Cursor, given starlark.Value) string {
	variable := func(object builder.Object) string {
		name := fmt.Sprintf("star_argument_%d", len(slices.Collect(cursor.Handles.Keys())))
		cursor.Handles = cursor.Handles.With(name, object)
		return name
	}
	switch given := given.(type) {
	case value:
		c.requireLive(given.v)
		return variable(builder.Object{Value: given.v})
	case irType:
		return variable(builder.Object{Type: given.t})
	case starlark.Int, starlark.Float:
		return given.String()
	case starlark.Bool:
		return strconv.FormatBool(bool(given))
	case starlark.String:
		return strconv.Quote(string(given))
	case *starlark.List:
		if !slices.ContainsFunc(slices.Collect(given.Elements()), isList) {
			return "{" + c.spellAll(cursor, given) + "}"
		}
	}
	refuse("%s cannot take %s as an argument", c.name, given.Type())
	return ""
}

func isList(v starlark.Value) bool { return v.Type() == "list" }
