package builder

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A Builder carries out one statement. After an error, the edits and the cursor are its caller's to roll back.
type Builder struct {
	// Commands gives the words other than ours that a line may start with, for suggestions.
	Commands func() []string
	// Replacing is an instruction at the insert point that is about to be erased, or nil.
	Replacing *ir.Instr

	// What the statement did.
	Made    []*ir.Instr
	Changed []*ir.Instr
	Blocks  []*ir.Block
	Defined []ir.GlobalValue

	journal     *ir.Journal
	cursor      *Cursor
	depth       int  // of nested expressions
	inIR        bool // a number is written as in IR, where a leading zero does not make it octal
	inCondition bool // the expression is tested by an if
}

// New returns a Builder that edits through j and moves cursor.
func New(j *ir.Journal, cursor *Cursor) *Builder {
	return &Builder{Commands: func() []string { return nil }, journal: j, cursor: cursor}
}

func (b *Builder) module() *ir.Module { return b.journal.Module() }

// A refusal carries an error up from deep in an expression to catch.
type refusal struct{ err error }

func refuse(err error) { panic(refusal{err}) }

func check(err error) {
	if err != nil {
		refuse(err)
	}
}

// catch is deferred by every exported function that may reach refuse.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.err
	default:
		panic(cause)
	}
}

// Run carries out the statement that fills src from an offset on.
func (b *Builder) Run(src *diag.Source, from int) (err error) {
	defer catch(&err)
	if _, ok := script.Defines(strings.TrimSpace(src.Text[from:])); ok {
		b.definition(src, from)
	} else {
		b.statement(newExpr(src, from, len(src.Text)))
	}
	return nil
}

func (b *Builder) statement(e expr) {
	if name, rest, ok := e.label(); ok {
		b.label(name)
		if rest.text() != "" {
			b.statement(rest)
		}
		return
	}
	if e.text() == "}" {
		b.insertPoint(e)
		b.cursor.Block, b.cursor.Before = nil, nil
		return
	}
	requireShort(e)
	if isSetup(e) || b.guard(e) {
		return
	}
	b.refuseOtherCpp(e)
	earlier := len(b.Made)
	target, value, assigned := e.assignment()
	_, isVariable := b.cursor.Handles.Get(value.text())
	switch {
	case assigned && isVariable:
		b.assign(target, value)
	case isInstruction(value) && assigned && !strings.HasPrefix(target.text(), "%"):
		refuse(target.errorf("in IR, the name of a value begins with %%").WithHint("write %%%s = ...", target.lastWord().text()))
	case isInstruction(value):
		b.irLine(e)
	case assigned:
		b.assign(target, value)
	case b.declaration(e):
	case e.isCall(), strings.Contains(e.text(), "++"):
		b.eval(e)
	default:
		b.refuseUnknown(e)
	}
	for _, in := range b.Made[earlier:] {
		b.settleAwaited(in)
	}
}

// IsStatement reports whether the text between two offsets makes an instruction, and is not just a value.
func IsStatement(src *diag.Source, start, end int) bool {
	e := newExpr(src, start, end)
	head, _, _ := e.bracketed('(', ')')
	_, name := head.member()
	return isInstruction(e) || strings.HasPrefix(name.text(), "Create")
}

func isInstruction(e expr) bool {
	word, _ := script.FirstWord(e.text())
	return ir.OpcodeByName(word) != ir.OpInvalid || word == "tail" || word == "musttail" || word == "notail" ||
		strings.HasPrefix(e.text(), "#dbg_")
}

// irLine inserts an instruction that is written as IR.
func (b *Builder) irLine(e expr) {
	b.insertPoint(e)
	in, number, end, err := asm.ParseInstr(e.src, e.start, scope{b})
	check(err)
	if rest := newExpr(e.src, min(end, e.end), e.end); rest.text() != "" {
		refuse(rest.errorf("expected the end of the instruction").WithHint("put each instruction on a line of its own"))
	}
	target, _, _ := e.assignment()
	b.requireFree(target, in.Name())
	b.insert(in, e, nil)
	b.requireNumber(target, in, number)
}

// requireFree refuses a second definition of a local name.
func (b *Builder) requireFree(at expr, name string) {
	f := b.function(at)
	if old := f.Lookup(name); old != nil {
		refuse(at.errorf("%s is already defined in %s", ir.Ref(old), ir.Ref(f)).WithHint(
			"SSA defines each name once: call this one %%%s, or change the old one with `replace %s = ...`", f.FreshName(name), ir.Ref(old)))
	}
}

// requireNumber refuses a value that was written with a number other than the one its place gives it.
func (b *Builder) requireNumber(at expr, v ir.Local, written int) {
	if written >= 0 && ir.Number(v) != written {
		refuse(at.errorf("unnamed values are numbered in order, and this one is %s, not %%%d", ir.Ref(v), written).
			WithHint("write %s, or use a name such as %%v%d", ir.Ref(v), written))
	}
}

// assign carries out `%x = call` and `auto x = expression`.
func (b *Builder) assign(target, value expr) {
	if value.text() == "" {
		refuse(target.errorf("nothing follows the ="))
	}
	sigil := strings.HasPrefix(target.text(), "%") || strings.HasPrefix(target.text(), "@")
	declared, isInteger := integerType(strings.TrimSuffix(target.text(), target.lastWord().text()))
	if !sigil {
		target = b.variable(target)
	} else if !value.isCall() {
		b.refuseUnknown(value)
	}
	name, number := target.name()
	if head, arguments, ok := value.bracketed('(', ')'); ok && strings.Contains(head.text(), "IRBuilder") {
		b.declareBuilder(value, name, b.evalEach(arguments))
		return
	}
	earlier := len(b.Made)
	b.descend(value)
	result := b.eval(value)
	b.depth--
	if isInteger && result.integer != nil {
		result.integer = declared.convert(result.integer.n)
	}
	object := b.object(result)
	in, _ := object.Value.(*ir.Instr)
	fresh := slices.Contains(b.Made[earlier:], in) && in.Type() != ir.Void
	if sigil && in != nil && in.Type() == ir.Void && in.Op != ir.OpSwitch && in.Op != ir.OpIndirectBr {
		refuse(target.errorf("`%s` has no result, so it cannot have a name", in.Op))
	}
	switch g, _ := object.Value.(*ir.Global); {
	case fresh && number >= 0:
		b.journal.Rename(in, "")
		b.requireNumber(target, in, number)
	case fresh && sigil:
		if in.Name() != name {
			b.requireFree(target, name)
		}
		b.journal.Rename(in, name)
	case g != nil && target.text()[0] == '@' && slices.Contains(b.Defined, ir.GlobalValue(g)):
		check(diag.Locate(Rename(b.journal, g, name), target.pos(), len(target.text())))
	default:
		if fresh && in.Name() == "" {
			b.journal.Rename(in, name)
		} else if sigil && b.cursor.Func(b.module()) != nil {
			b.requireFree(target, name)
		}
		b.cursor.Handles = b.cursor.Handles.With(name, object)
	}
}

// definition adds top-level IR to the module. A define with no body opens an empty function.
func (b *Builder) definition(src *diag.Source, from int) {
	text := strings.TrimSpace(src.Text[from:])
	if strings.HasPrefix(text, "define") && !opensBody(text) {
		f, end, err := asm.ParseHeader(src, from, scope{b})
		check(err)
		if rest := newExpr(src, end, len(src.Text)); rest.text() != "" {
			refuse(rest.errorf("expected the end of the line, or { and the function's body"))
		}
		entry := ir.NewBlock(f.FreshName("entry"))
		entry.Origin = f.Origin
		f.Append(entry)
		b.moveTo(b.addFunction(f).Entry(), nil)
		return
	}
	defined, err := asm.Merge(src, scope{b})
	if err != nil {
		b.Defined = nil // what the text declared has been rolled back
		bodies := mixedBodies(src.Text)
		if len(bodies) == 0 {
			refuse(err)
		}
		b.mixedDefinition(src, bodies)
		return
	}
	b.Defined = append(b.Defined, defined...)
	b.leave(defined)
}

// leave puts the focus on the last function that was defined, and the insert point too if it is unfinished.
func (b *Builder) leave(defined []ir.GlobalValue) {
	for _, g := range defined {
		if f, ok := g.(*ir.Func); ok && !f.IsDeclaration() {
			b.cursor.Focus = f
			b.cursor.Block = nil
			b.cursor.Before = nil
			if last := f.LastBlock(); last.Terminator() == nil {
				b.moveTo(last, nil)
			}
		}
	}
}

// opensBody reports whether a define has a brace after its parameters.
func opensBody(text string) bool {
	depth, named := 0, false
	for _, c := range script.Unquoted(text) {
		named = named || c == '@'
		if c == '{' && depth == 0 && named {
			return true
		}
		depth += script.Nesting(c)
	}
	return false
}

// addFunction puts f in the module, in place of any function of its name, and returns the one that is there.
func (b *Builder) addFunction(f *ir.Func) *ir.Func {
	switch old := b.module().Lookup(f.Name()).(type) {
	case *ir.Func:
		b.journal.Apply(ir.SwapDefinition{Func: old, Other: f})
		f = old
	case *ir.Global:
		refuse(diag.Errorf(f.Origin, "%s is already a global variable", ir.Ref(old)).WithHint("choose another name, or `erase %s`", ir.Ref(old)))
	default:
		b.journal.AddSymbol(f)
	}
	b.Defined = append(b.Defined, f)
	return f
}

// Rename gives a value or block a name that must be free.
func Rename(j *ir.Journal, v ir.Named, name string) error {
	if name == v.Name() {
		return nil
	}
	var taken ir.Named
	switch v := v.(type) {
	case ir.Local:
		taken = v.Func().Lookup(name)
		if taken == nil {
			j.Rename(v, name)
		}
	case ir.GlobalValue:
		taken = j.Module().Lookup(name)
		if taken == nil {
			j.Apply(ir.SetSymbolName{Symbol: v, Name: name})
		}
	}
	if taken != nil {
		return diag.Errorf(diag.Pos{}, "the name %s is taken", ir.Ref(taken))
	}
	return nil
}
