package commands

import (
	"maps"
	"slices"
	"sync"
)

// rows lists every command. Within a group, help keeps this order.
func rows() []*command {
	return []*command{
		// build
		eraseCommand(),
		replaceCommand(),
		renameCommand(),

		// history
		undoCommand(),
		redoCommand(),
		historyCommand(),
		checkpointCommand(),
		restoreCommand(),
		resetCommand(),

		// look
		allocatorCommand(),
		assertCommand(),
		diffCommand(),
		goalCommand(),
		cfgCommand(),
		domCommand(),
		dataflowCommand(),
		callgraphCommand(),
		aliasCommand(),
		functionsCommand(),
		helpCommand(),
		layoutCommand(),
		loopsCommand(),
		originCommand(),
		regallocCommand(),
		showCommand(),
		typesCommand(),
		usesCommand(),
		verifyCommand(),

		// transform
		starCommand(),
		checkCommand(),
		passCommand(),
		stepCommand(),
		rewriteCommand(),
		backCommand(),
		pipelineCommand(),
		statsCommand(),
		whyCommand(),

		// run
		benchCommand(),
		breakCommand(),
		cacheCommand(),
		debugCommand(),
		nextCommand(),
		intoCommand(),
		finishCommand(),
		continueCommand(),
		whereCommand(),
		printCommand(),
		memoryCommand(),
		profileCommand(),
		runCommand(),
		engineCommand(),
		traceCommand(),

		// files
		emitCommand(),
		quitCommand(),
		openCommand(),
		sourceCommand(),
		saveCommand(),
	}
}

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
	// hasBody says that only the first line has words; see script.BlockCommand.
	hasBody bool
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

// index is filled on first use. It cannot have an initialiser, since help's row leads back to it.
var index struct {
	once   sync.Once
	byName map[string]*command
}

// byName returns the rows under their names and aliases.
func byName() map[string]*command {
	index.once.Do(func() {
		index.byName = map[string]*command{}
		for _, row := range rows() {
			for _, name := range append([]string{row.name}, row.aliases...) {
				if index.byName[name] != nil {
					panic("two commands are named " + name)
				}
				index.byName[name] = row
			}
		}
	})
	return index.byName
}

func isCommand(word string) bool { return byName()[word] != nil }

func commandNames() []string { return slices.Sorted(maps.Keys(byName())) }
