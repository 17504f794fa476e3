package commands

import (
	"slices"

	"irlab/internal/host/llvm"
	"irlab/internal/host/load"
	"irlab/internal/ir/link"
)

// namesSeveralFiles reports whether words are each the name of a module, and not one name with blanks in it.
func (c *call) namesSeveralFiles(words []arg) bool {
	isOther := func(a arg) bool { return extension(a.value()) == "" }
	if len(words) < 2 || slices.ContainsFunc(words, isOther) {
		return false
	}
	h, path := c.find(joinArgs(words).value())
	_, err := h.Stat(path)
	return err != nil
}

// openLinked replaces the module with several files linked together. The flags go to each that clang compiles.
func (c *call) openLinked(files, flags []arg) error {
	isCompiled := func(file arg) bool { return llvm.NeedsTool(file.value()) && extension(file.value()) != ".bc" }
	if len(flags) > 0 && !slices.ContainsFunc(files, isCompiled) {
		return flags[0].errorf("flags are for clang, which is run on none of these files")
	}
	var inputs []link.Input
	for _, file := range files {
		h, path, err := c.readable(file)
		switch {
		case err != nil:
		case IsReplayFile(path) || extension(path) == ".session":
			err = file.errorf("%s is not a module, so it cannot be linked", file.value())
		case llvm.NeedsTool(path):
			err = c.allow(file, "run clang or llvm-dis")
		}
		if err != nil {
			return err
		}
		var clangFlags []string
		for _, flag := range flags {
			if isCompiled(file) {
				clangFlags = append(clangFlags, flag.value())
			}
		}
		m, err := load.File(c.ctx, h, path, clangFlags)
		if err != nil {
			return err
		}
		inputs = append(inputs, link.Input{Name: file.value(), Module: m})
	}
	m, err := link.Modules(inputs)
	if err != nil {
		return err
	}
	c.session.Replace(m)
	c.confirm("linked %d files: %s", len(files), definitionsOf(m))
	return nil
}
