// Package commands is everything that can be typed, behind one table. The terminal, a notebook and
// a replay file each hand a [Lab] an entry and a [Console], and know no command themselves.
//
// A command is a row in the file of its topic, which table.go lists; history.go has short examples.
// Help, completion and docs/commands.md come from the rows. The handler gets a call, which has:
//
//   - the words and flags that were typed (args.go), and what they name in the module (lookup.go);
//   - the session, whose module it changes through the journal. If it returns an error or panics,
//     all that it changed is rolled back; otherwise that is one history entry;
//   - ways to answer (call.go): show or report for a result, confirm for a change that worked, which
//     only a terminal or notebook prints, and note for an aside.
//
// A line that starts with no command's name is IR or a builder call, and goes to internal/ir/builder.
//
// Tests are replay files in the folders under testdata, each run in a new session and in a copy of
// its folder. One whose first line is
// "; needs: clang-19 opt-19" is skipped where those programs are missing.
//
// The exported names serve irlab's own front ends, and are not part of the Go API.
package commands
