package builder

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/base/script"
	"irlab/internal/ir"
)

// This file refuses what irlab does not understand, with our way to say it.

const (
	noControl = "commands run one at a time; for a loop or a choice in the IR, make blocks and use CreateCondBr"
	noJIT     = "use `run @f(ARGUMENTS)`"
)

// otherCpp has advice for statements, by their first word.
var otherCpp = map[string]string{
	"for": noControl, "while": noControl, "if": noControl, "else": noControl, "do": noControl,
	"return": "use CreateRet(VALUE)", "goto": "use CreateBr(BLOCK)", "namespace": "paste only the statements that build IR",
	"errs": "use `show`", "outs": "use `show`", "std::cout": "use `show`",
}

// otherCalls has advice for calls, by their name.
var otherCalls = map[string]string{
	"dump": "use `show`", "print": "use `show`",
	"viewCFG": "use `cfg`", "eraseFromParent": "use `erase %x`", "removeFromParent": "use `erase %x`",
	"replaceAllUsesWith": "use `replace %old %new`", "runFunction": noJIT, "getFunctionAddress": noJIT, "EngineBuilder": noJIT,
	"BranchInst::Create": "use CreateBr or CreateCondBr", "ReturnInst::Create": "use CreateRet",
	"PHINode::Create": "use CreatePHI", "GetElementPtrInst::Create": "use CreateGEP", "BinaryOperator::Create": "use CreateAdd and its like",
	"CreateDiv": "use CreateSDiv, CreateUDiv or CreateFDiv", "CreateRem": "use CreateSRem, CreateURem or CreateFRem",
	"CreateMod": "use CreateSRem, CreateURem or CreateFRem", "CreateShr": "use CreateAShr, or CreateLShr for unsigned numbers",

	"setTargetTriple": `write it as IR: target triple = "..."`, "setDataLayout": `write it as IR: target datalayout = "..."`,
	"CreateReturn": "use CreateRet", "CreateBranch": "use CreateBr or CreateCondBr",
	"CreateBlock": "a block exists once it is named: SetInsertPoint(NAME), or type NAME:", "CreateFunction": "write define TYPE @NAME(PARAMETERS)",
}

func (b *Builder) refuseOtherCpp(e expr) {
	text := strings.TrimPrefix(strings.TrimPrefix(e.text(), "static "), "llvm::")
	end := strings.IndexAny(text+" ", " \t\n<(*&{")
	if advice, ok := otherCpp[text[:end]]; ok {
		if strings.Contains(text, "args()") || strings.Contains(text, "arg_begin()") {
			advice = `name each parameter by itself: F->getArg(0)->setName("x");`
		}
		refuse(e.errorf("irlab is not a C++ interpreter, and does not take `%s`", text[:end]).WithHint("%s", advice))
	}
	if head, _, ok := e.bracketed('{', '}'); ok && head.isCall() {
		refuse(head.errorf("irlab is not a C++ interpreter, and does not take a C++ function").
			WithHint("paste only the statements inside it; to compile C or C++, put it in a file and `open` that"))
	}
}

var callPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+::)?(Create|get|set)?`) })

func (b *Builder) refuseCall(at expr, name string) {
	err := at.errorf("irlab has no call named %s", name).WithHint("`help build` lists the calls; anything else can be typed as IR")
	_, class, isNew := strings.Cut(strings.TrimSuffix(name, "::Create"), " ")
	if !isNew {
		class = strings.TrimSuffix(name, "::Create")
	}
	switch ours := "Create" + strings.TrimSuffix(class, "Inst"); {
	case otherCalls[name] != "":
		err.Hint = otherCalls[name]
	case Usage(ours) != "":
		err.Hint = "use " + Usage(ours)
	case Usage(name[strings.LastIndexByte(name, ':')+1:]) != "":
		err.Hint = "use " + Usage(name[strings.LastIndexByte(name, ':')+1:]) + ", which goes at the insert point"
	case slices.Contains(b.Commands(), name):
		err.Hint = "write the command without parentheses"
	case b.module().Func(strings.TrimPrefix(name, "@")) != nil:
		name = strings.TrimPrefix(name, "@")
		err = at.errorf("@%s is a function of the module", name).WithHint("`run @%s(...)` runs it, and CreateCall(@%s, ...) calls it", name, name)
	default:
		// A prefix that many names share is no sign of a typo.
		prefix := callPrefix().FindString(name)
		var known []string
		for _, each := range slices.Concat(Names(), slices.Collect(maps.Keys(cppFunctions())), slices.Collect(maps.Keys(cppMethods()))) {
			if rest, ok := strings.CutPrefix(each, prefix); ok {
				known = append(known, rest)
			}
		}
		err = err.Suggest(prefix, name[len(prefix):], slices.Values(known))
	}
	refuse(err)
}

var operatorCalls = map[byte]string{
	'+': "CreateAdd", '-': "CreateSub", '*': "CreateMul", '/': "CreateSDiv", '=': "CreateICmpEQ", '<': "CreateICmpSLT", '>': "CreateICmpSGT",
}

func (b *Builder) refuseExpression(e expr) {
	requireBalance(e)
	err := e.errorf("irlab cannot read this as a value or a type").WithHint("is a comma missing?")
	text := e.text()
	for i, c := range e.outer() {
		if call := operatorCalls[c]; call != "" && i > 0 && (c == '+' || text[i-1] == ' ') {
			err = e.errorf("irlab computes with operators only on integer constants").WithHint("each operation is an instruction: use %s", call)
			break
		}
	}
	refuse(err)
}

// requireBalance refuses an expression with a bracket that is never closed, or never opened.
func requireBalance(e expr) {
	var open []int
	for i, c := range script.Unquoted(e.text()) {
		switch step := script.Nesting(c); {
		case step > 0:
			open = append(open, i)
		case step < 0 && len(open) == 0:
			refuse(e.from(i).upTo(1).errorf("this %c closes nothing", c))
		case step < 0:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		bracket := e.from(open[len(open)-1]).upTo(1)
		refuse(bracket.errorf("this %s is never closed", bracket.text()))
	}
}

// refuseUnknown refuses a statement, or the right side of `%x =`, that is neither IR nor a call.
func (b *Builder) refuseUnknown(e expr) {
	word, _ := script.FirstWord(strings.TrimPrefix(e.text(), "builder."))
	if word == "" && !strings.HasPrefix(e.text(), "%") && !strings.HasPrefix(e.text(), "@") {
		refuse(e.errorf("this is neither a command, nor IR, nor a builder call").WithHint("`help` lists the commands"))
	}
	requireBalance(e)
	assigned := strings.Contains(e.src.Text[:e.start], "=")
	switch {
	case Usage(word) != "":
		refuse(e.errorf("%s takes its arguments in parentheses, with nothing after them", word).WithHint("it is %s", Usage(word)))
	case assigned && (word == "" || ir.TypeByKeyword(word) != nil || word[0] <= '9'):
		refuse(e.errorf("IR has no assignment: a name stands for the result of an instruction").
			WithHint("use the value itself where it is needed; a variable is CreateAlloca, CreateStore and CreateLoad"))
	case word == "":
		refuse(e.errorf("this is neither a command, nor IR, nor a builder call").WithHint("to see a value, use `show %s`", e.text()))
	}
	known, what := []string{"define", "declare"}, "command or instruction"
	if assigned {
		known, what = nil, "instruction"
	} else {
		known = append(known, b.Commands()...)
	}
	known = slices.AppendSeq(known, ir.OpcodeNames)
	at := e.from(strings.Index(e.text(), word)).upTo(len(word))
	refuse(at.errorf("unknown %s `%s`", what, word).WithHint("`help` lists the commands").Suggest("", word, slices.Values(append(known, Names()...))))
}
