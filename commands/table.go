package commands

import (
	"maps"
	"slices"
)

// A command is a row of the table.
type command struct {
	name    string
	aliases []string
	group   group
	usage   string // what follows the name, as in "[@f]"; flags are added from their own rows
	summary string // one line, in lower case, with no full stop
	help    string // paragraphs of plain text, with code in backquotes
	// example is replay lines. A test runs them with the module of testdata/example.ll open.
	example string
	flags   []flag
	// minArgs and maxArgs bound the words that are not flags; maxArgs may be many.
	minArgs, maxArgs int
	// passFlags leaves flags that are not in the row among the words, for the handler to read.
	passFlags bool
	// unrecorded keeps the command out of the transcript that `save x.irl` writes.
	unrecorded bool
	complete   completer // nil offers nothing but the flags
	run        func(c *call) error
}

// many is the maxArgs of a command that takes any number of words.
const many = -1

// A flag is --name, --name VALUE or --name=VALUE. A name of one letter takes one dash.
type flag struct {
	name  string
	value string // what the value is called in help; "" if it takes none
	help  string
}

func (f flag) spelling() string {
	if len(f.name) == 1 {
		return "-" + f.name
	}
	return "--" + f.name
}

// The flags that several commands share.
var (
	jsonFlag = flag{name: "json", help: "print the report as JSON"}
	dotFlag  = flag{name: "dot", help: "print the graph in Graphviz's language"}
)

// A group is a section of the help.
type group int

const (
	groupBuild group = iota
	groupHistory
	groupLook
	groupTransform
	groupRun
	groupFiles
	numGroups
)

func (g group) String() string {
	return [numGroups]string{"build", "history", "look", "transform", "run", "files"}[g]
}

var (
	table  []*command
	byName = map[string]*command{}
)

// register adds rows to the table. Within a group, help lists them in the order of registration.
func register(rows ...*command) {
	for _, row := range rows {
		table = append(table, row)
		for _, name := range append([]string{row.name}, row.aliases...) {
			if byName[name] != nil {
				panic("two commands are named " + name)
			}
			byName[name] = row
		}
	}
}

func isCommand(word string) bool { return byName[word] != nil }

func commandNames() []string { return slices.Sorted(maps.Keys(byName)) }

// afterCommand has what runs after each command that worked, and as a part of it. That is where a
// pass or a debug run in progress is ended by an edit; see call.edited.
var afterCommand []func(c *call)
