package verify

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has the rules about what stands between an attribute's parentheses, which the reader keeps as text.

// argumentRules checks an attribute's argument. t is the type of the function, parameter or result that has it.
func argumentRules(a ir.Attr, t *ir.Type) *problem {
	switch a.Name {
	case "align":
		return nil
	case "alignstack":
		if !isPowerOfTwo(number(a.Arg)) {
			return badAttr("alignstack needs a power of two, as in alignstack(16)")
		}
	case "dereferenceable", "dereferenceable_or_null":
		if number(a.Arg) == 0 {
			return badAttr("%s needs a number of bytes above zero, as in %[1]s(8)", a.Name)
		}
	case "uwtable":
		if a.Form != ir.AttrWord && a.Arg != "sync" && a.Arg != "async" {
			return badAttr("an unwind table is uwtable, uwtable(sync) or uwtable(async)")
		}
	case "memory":
		return memoryEffectRules(a.Arg)
	case "captures":
		return capturesRules(a.Arg)
	case "nofpclass":
		return floatClassRules(a.Arg)
	case "range":
		return rangeAttrRules(a.Arg, t.Scalar().Bits)
	case "initializes":
		return initializesRules(a.Arg)
	case "allocsize":
		return allocSizeRules(a.Arg, t)
	case "allockind":
		return allocKindRules(a.Arg)
	case "vscale_range":
		return vscaleRules(a.Arg)
	default:
		if a.Form != ir.AttrWord {
			return badAttr("%s takes no argument", a.Name).tolerate()
		}
	}
	return nil
}

// number returns the unsigned number that text spells, or 0.
func number(text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func isPowerOfTwo(n uint64) bool { return n != 0 && n&(n-1) == 0 }

// items splits a list at its commas.
func items(text string) []string {
	list := strings.Split(text, ",")
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return list
}

// labelled splits "label: value". The label is "" if there is none.
func labelled(item string) (label, value string) {
	label, value, found := strings.Cut(item, ":")
	if !found {
		return "", item
	}
	return strings.TrimSpace(label), strings.TrimSpace(value)
}

var (
	memoryAccesses  = []string{"none", "read", "write", "readwrite"}
	memoryLocations = []string{"argmem", "inaccessiblemem", "errnomem", "target_mem0", "target_mem1"}
)

func memoryEffectRules(text string) *problem {
	sawLocation := false
	for _, item := range items(text) {
		location, access := labelled(item)
		switch {
		case !slices.Contains(memoryAccesses, access):
			return badAttr("memory(%s) is not of the form memory(read) or memory(argmem: write, ...); the accesses are none, read, write and readwrite", clip(text))
		case location == "" && sawLocation:
			return badAttr("in memory(%s), the access for all other memory must come first", clip(text))
		case location != "" && !slices.Contains(memoryLocations, location):
			return badAttr("memory has no location '%s'", clip(location)).hint("there are argmem, inaccessiblemem and errnomem").tolerate()
		}
		sawLocation = location != ""
	}
	return nil
}

// writesArguments reports whether memory(text) allows a write through a pointer that is passed.
func writesArguments(text string) bool {
	writes := false
	for _, item := range items(text) {
		location, access := labelled(item)
		if location == "" || location == "argmem" {
			writes = strings.HasSuffix(access, "write")
		}
	}
	return writes
}

var captureComponents = []string{"address", "address_is_null", "provenance", "read_provenance"}

// capturesRules checks a list of components, which may go on with a second list after "ret:".
func capturesRules(text string) *problem {
	var list []string
	sawReturn := false
	for _, item := range items(text) {
		label, component := labelled(item)
		if label == "ret" && !sawReturn {
			sawReturn = true
			list = nil
		} else if label != "" || component != "none" && !slices.Contains(captureComponents, component) {
			return badAttr("captures takes none, or some of address, address_is_null, provenance and read_provenance, not '%s'", clip(item))
		}
		list = append(list, component)
		if len(list) > 1 && (list[0] == "none" || component == "none") {
			return badAttr("in captures(%s), none contradicts the rest", clip(text))
		}
	}
	return nil
}

// allFloatClasses is the mask of llvm.is.fpclass and nofpclass that has every class.
const allFloatClasses = 1<<10 - 1

var floatClasses = strings.Fields("all nan snan qnan inf ninf pinf norm nnorm pnorm sub nsub psub zero nzero pzero")

func floatClassRules(text string) *problem {
	mask := number(text)
	names := strings.Fields(text)
	isUnknown := func(name string) bool { return !slices.Contains(floatClasses, name) }
	if mask > 0 && mask <= allFloatClasses || len(names) > 0 && !slices.ContainsFunc(names, isUnknown) {
		return nil
	}
	return badAttr("nofpclass takes classes such as nan, inf and nzero with spaces between, or a mask from 1 to %d", allFloatClasses)
}

// rangeAttrRules checks "i8 0, 10", whose type is known to be right.
func rangeAttrRules(text string, bits int) *problem {
	_, pair, _ := strings.Cut(text, " ")
	var bounds []*ir.Const
	for _, item := range items(pair) {
		n, ok := new(big.Int).SetString(item, 10)
		if !ok {
			return badAttr("a range has two bounds, as in range(i%d 0, 1)", bits)
		}
		if !ir.FitsUnsigned(n, bits) && !ir.FitsSigned(n, bits) {
			return badAttr("the bound %s of this range does not fit in i%d", clip(item), bits)
		}
		bounds = append(bounds, ir.NewBigInt(ir.Int(bits), n))
	}
	switch {
	case len(bounds) != 2:
		return badAttr("a range has two bounds, as in range(i%d 0, 1)", bits)
	case ir.SameValue(bounds[0], bounds[1]) && !bounds[0].IsZero():
		return badAttr("the bounds of a range must differ, except that the empty one is written 0, 0")
	}
	return nil
}

// initializesRules checks "(0, 4), (8, 12)".
func initializesRules(text string) *problem {
	bounds := items(text)
	var previous int64
	for i, item := range bounds {
		digits, bracketed := strings.CutPrefix(item, "(")
		if i%2 == 1 {
			digits, bracketed = strings.CutSuffix(item, ")")
		}
		n, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
		if err != nil || !bracketed || len(bounds)%2 == 1 {
			return badAttr("initializes takes ranges of bytes, as in initializes((0, 4), (8, 12))")
		}
		if i > 0 && n <= previous {
			return badAttr("the bounds in initializes(%s) must rise, with a gap between one range and the next", clip(text))
		}
		previous = n
	}
	return nil
}

func allocSizeRules(text string, sig *ir.Type) *problem {
	indices := items(text)
	if len(indices) > 2 || len(indices) == 2 && indices[0] == indices[1] {
		return badAttr("allocsize names one parameter, or two different ones")
	}
	for _, index := range indices {
		i, err := strconv.ParseUint(index, 10, 32)
		switch {
		case err != nil:
			return badAttr("allocsize names parameters by number, as in allocsize(0)")
		case i >= uint64(len(sig.Fields)):
			return badAttr("allocsize names parameter %d, but the function has %s, counted from 0", i, count(len(sig.Fields), "parameter"))
		case !sig.Fields[i].IsInt():
			return badAttr("allocsize names parameter %d, which is %s and not an integer", i, sig.Fields[i])
		}
	}
	return nil
}

func allocKindRules(text string) *problem {
	var actions, modifiers []string
	for word := range strings.SplitSeq(strings.Trim(text, `"`), ",") {
		switch word {
		case "alloc", "realloc", "free":
			actions = append(actions, word)
		case "uninitialized", "zeroed", "aligned":
			modifiers = append(modifiers, word)
		default:
			return badAttr(`allockind has no kind '%s'`, clip(word)).hint(`it is written as in allockind("alloc,zeroed")`)
		}
	}
	switch {
	case len(slices.Compact(actions)) != 1:
		return badAttr("allockind needs exactly one of alloc, realloc and free")
	case actions[0] == "free" && len(modifiers) > 0:
		return badAttr("what frees memory cannot be %s", modifiers[0])
	case slices.Contains(modifiers, "zeroed") && slices.Contains(modifiers, "uninitialized"):
		return badAttr("memory cannot be both zeroed and uninitialized")
	}
	return nil
}

func vscaleRules(text string) *problem {
	bounds := items(text)
	last := bounds[len(bounds)-1]
	least, most := number(bounds[0]), number(last)
	unbounded := len(bounds) == 2 && last == "0"
	switch {
	case len(bounds) > 2 || !unbounded && least > most:
		return badAttr("vscale_range takes a minimum and then a maximum, which is 0 for none")
	case !isPowerOfTwo(least) || !unbounded && !isPowerOfTwo(most):
		return badAttr("the bounds of vscale_range must be powers of two").tolerate()
	}
	return nil
}

// stringAttrRules checks the few "key"="value" attributes that have a meaning on every target.
func stringAttrRules(a ir.Attr, use asm.AttrUse) *problem {
	want := wantedValue(a.Name, a.Arg)
	if want == "" || use != asm.OnFunction {
		return nil
	}
	return badAttr("%q must be %s, not %q", a.Name, want, clip(a.Arg)).tolerate()
}

// wantedValue describes what a string attribute may hold, or returns "" if value will do.
func wantedValue(key, value string) string {
	switch key {
	case "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math", "no-jump-tables",
		"no-inline-line-tables", "profile-sample-accurate", "use-sample-profile":
		if value != "" && value != "true" && value != "false" {
			return "true or false"
		}
	case "frame-pointer":
		if !slices.Contains([]string{"all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"}, value) {
			return "all, non-leaf, non-leaf-no-reserve, reserved or none"
		}
	case "patchable-function-prefix", "patchable-function-entry", "warn-stack-size":
		_, err := strconv.ParseUint(value, 10, 32)
		if err != nil {
			return "a number"
		}
	case "patchable-function-entry-section", "alloc-variant-zeroed":
		if value == "" {
			return "a name"
		}
	case "denormal-fp-math", "denormal-fp-math-f32":
		for _, mode := range strings.SplitN(value, ",", 2) {
			if !slices.Contains([]string{"", "ieee", "preserve-sign", "positive-zero", "dynamic"}, mode) {
				return "one or two of ieee, preserve-sign, positive-zero and dynamic"
			}
		}
	case "target-features":
		for feature := range strings.SplitSeq(value, ",") {
			if value != "" && !strings.HasPrefix(feature, "+") && !strings.HasPrefix(feature, "-") {
				return "a list of features, each with + or - before it"
			}
		}
	}
	return ""
}
