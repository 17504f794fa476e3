package libc

import (
	"fmt"
	"slices"
	"strings"
)

// optionState is what getopt keeps between calls, besides optind.
type optionState struct {
	rest uint64 // the letters left in a cluster such as -abc, or 0
	// As in glibc, operands are moved behind the options. These are the ones passed over so far.
	firstOperand, operandsEnd int
}

// optionVariable returns the address of one of getopt's variables, or 0 if there is none of that name.
func (l *Lib) optionVariable(name string) uint64 {
	initial, ok := map[string]uint64{"optind": 1, "opterr": 1, "optopt": '?', "optarg": 0}[name]
	if !ok {
		return 0
	}
	return l.static(name, 8, func(p uint64) { l.store(p, 4, initial) })
}

// An optionScan is one call of getopt or getopt_long.
type optionScan struct {
	*Lib
	argc, index int
	argv        uint64
	letters     string // the option string, without the flags at its start
	quiet       bool   // it began with a colon
}

func (s *optionScan) slot(i int) uint64 { return s.argv + uint64(i)*s.target.PointerSize() }

func (s *optionScan) argument(i int) uint64 { return s.loadPointer(s.slot(i)) }

func (s *optionScan) isOption(i int) bool {
	text := s.str(s.argument(i))
	return len(text) > 1 && text[0] == '-'
}

func (s *optionScan) setArgument(p uint64) { s.storePointer(s.optionVariable("optarg"), p) }

// takeArgument makes the next word the option's argument, if there is one.
func (s *optionScan) takeArgument() bool {
	if s.index >= s.argc {
		return false
	}
	s.setArgument(s.argument(s.index))
	s.index++
	return true
}

// complain reports a bad option, and returns what getopt does then.
func (s *optionScan) complain(option int, lacksArgument bool, format string, args ...any) int {
	s.store(s.optionVariable("optopt"), 4, uint64(option))
	if !s.quiet && s.load(s.optionVariable("opterr"), 4) != 0 {
		s.put(s.standard(2), []byte(s.text(s.argument(0))+": "+fmt.Sprintf(format, args...)+"\n"))
	}
	if lacksArgument && s.quiet {
		return ':'
	}
	return '?'
}

// gatherOperands moves the operands passed so far behind the options that have been read since.
func (s *optionScan) gatherOperands() {
	state := &s.options
	if state.firstOperand < state.operandsEnd && state.operandsEnd < s.index {
		var words []uint64
		for i := state.firstOperand; i < s.index; i++ {
			words = append(words, s.argument(i))
		}
		operands := state.operandsEnd - state.firstOperand
		for i, p := range slices.Concat(words[operands:], words[:operands]) {
			s.storePointer(s.slot(state.firstOperand+i), p)
		}
	}
	state.firstOperand += s.index - state.operandsEnd
	state.operandsEnd = s.index
}

// findOption goes to the next word that is an option, and reports whether there is one.
func (s *optionScan) findOption(permutes bool) bool {
	state := &s.options
	if state.operandsEnd > s.index { // the program has set optind back
		state.firstOperand, state.operandsEnd = s.index, s.index
	}
	s.gatherOperands()
	for permutes && s.index < s.argc && !s.isOption(s.index) {
		s.index++
		state.operandsEnd++
	}
	if s.index < s.argc && s.text(s.argument(s.index)) == "--" {
		s.index++
		s.gatherOperands()
	} else if s.index < s.argc {
		return true
	}
	s.index = state.firstOperand
	state.operandsEnd = s.index
	return false
}

func (s *optionScan) shortOption() int {
	letter := int(s.load(s.options.rest, 1))
	s.options.rest++
	attached := s.options.rest
	if s.load(attached, 1) == 0 {
		attached = 0
		s.options.rest = 0
		s.index++
	}
	at := strings.IndexByte(s.letters, byte(letter))
	switch after := s.letters[at+1:]; {
	case at < 0 || letter == ':':
		return s.complain(letter, false, "invalid option -- '%c'", letter)
	case !strings.HasPrefix(after, ":"):
	case attached != 0:
		s.setArgument(attached)
		s.options.rest = 0
		s.index++
	case !strings.HasPrefix(after, "::") && !s.takeArgument():
		return s.complain(letter, true, "option requires an argument -- '%c'", letter)
	}
	return letter
}

// longOption reads a word that begins with two dashes. A struct option is a name, whether it has an
// argument, a pointer to a flag, and a value.
func (s *optionScan) longOption(options, indexAt uint64) int {
	const none, required = 0, 1
	start := s.argument(s.index) + 2
	s.index++
	given, _, hasValue := strings.Cut(s.text(start), "=")
	field := s.target.PointerSize()
	var matches []uint64
	for p := options; s.loadPointer(p) != 0; p += 4 * field {
		name := s.text(s.loadPointer(p))
		if name == given {
			matches = []uint64{p}
			break
		}
		if strings.HasPrefix(name, given) {
			matches = append(matches, p)
		}
	}
	if len(matches) == 0 {
		return s.complain(0, false, "unrecognized option '--%s'", s.text(start))
	}
	p := matches[0]
	meaning := func(p uint64) [3]uint64 {
		return [3]uint64{s.load(p+field, 4), s.loadPointer(p + 2*field), s.load(p+3*field, 4)}
	}
	if slices.ContainsFunc(matches, func(q uint64) bool { return meaning(q) != meaning(p) }) {
		names := ""
		for _, q := range matches {
			names += " '--" + s.text(s.loadPointer(q)) + "'"
		}
		return s.complain(0, false, "option '--%s' is ambiguous; possibilities:%s", s.text(start), names)
	}
	name := s.text(s.loadPointer(p))
	takes := meaning(p)[0]
	flag := meaning(p)[1]
	value := int(int32(meaning(p)[2]))
	switch {
	case hasValue && takes == none:
		return s.complain(value, false, "option '--%s' doesn't allow an argument", name)
	case hasValue:
		s.setArgument(start + uint64(len(given)) + 1)
	case takes == required && !s.takeArgument():
		return s.complain(value, true, "option '--%s' requires an argument", name)
	}
	if indexAt != 0 {
		s.store(indexAt, 4, (p-options)/(4*field))
	}
	if flag == 0 {
		return value
	}
	s.store(flag, 4, uint64(value))
	return 0
}

func (l *Lib) getopt(a []Value, longOptions, indexAt uint64, permutes bool) Value {
	optind := l.optionVariable("optind")
	s := &optionScan{Lib: l, argc: asInt(a[0]), argv: a[1].Lo, index: int(int32(l.load(optind, 4)))}
	if s.index <= 0 {
		s.index = 1
		l.options = optionState{}
	}
	letters, stops := strings.CutPrefix(l.text(a[2].Lo), "+")
	letters, givesOperands := strings.CutPrefix(letters, "-")
	s.letters, s.quiet = strings.CutPrefix(letters, ":")
	s.setArgument(0)
	permutes = permutes && !stops && !givesOperands && l.findEnv("POSIXLY_CORRECT") < 0

	result := eof
	switch {
	case l.options.rest != 0:
		result = s.shortOption()
	case !s.findOption(permutes):
	case !s.isOption(s.index):
		if givesOperands && s.takeArgument() {
			result = 1
		}
	case longOptions != 0 && l.load(s.argument(s.index)+1, 1) == '-':
		result = s.longOption(longOptions, indexAt)
	default:
		l.options.rest = s.argument(s.index) + 1
		result = s.shortOption()
	}
	l.store(optind, 4, uint64(s.index))
	return signed(result)
}

func defGetopt(t table) {
	t.def("getopt", "i:ipp", func(l *Lib, a []Value) Value { return l.getopt(a, 0, 0, true) })
	t.def("__posix_getopt darwin:getopt", "i:ipp", func(l *Lib, a []Value) Value { return l.getopt(a, 0, 0, false) })
	t.def("getopt_long", "i:ipppp", func(l *Lib, a []Value) Value { return l.getopt(a, a[3].Lo, a[4].Lo, true) })
}
