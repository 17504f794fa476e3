//go:build !js

package commands

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"irlab/internal/engine/native"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

func cacheCommand() *command {
	return &command{
		name: "cache", group: groupRun, usage: "[list|clear]", maxArgs: 1, flags: []flag{jsonFlag},
		complete: func(*Lab, string, []string) []string { return []string{"list", "clear"} },
		summary:  "list or clear the native engine's compiled objects",
		help: "The native engine compiles code when it is first run, and keeps the shared object under a hash of the code, " +
			"the options and the compiler. Later runs, in any session, use that.\n\n" +
			fmt.Sprintf("An object is dropped when it has not been used for %.0f days, or when the cache grows past %s and it is the least recently used. ",
				native.MaxAge.Hours()/24, humanize.IBytes(native.MaxBytes)) +
			"One that is damaged is compiled again. The environment variable IRLAB_CACHE moves the cache to another folder.",
		example: "cache",
		run:     cache,
	}
}

func cache(c *call) error {
	if err := c.allow(c.name(), "use the native engine's cache"); err != nil {
		return err
	}
	store, err := native.OpenCache(c.Host)
	switch {
	case err != nil:
		return err
	case len(c.args) == 0 || c.args[0].text == "list":
		return listCache(c, store)
	case c.args[0].text != "clear":
		return c.usageError(c.args[0], "cache does not expect %s here", c.args[0].text)
	}
	removed, err := store.Clear()
	if err != nil {
		return fmt.Errorf("cannot clear the cache: %w", err)
	}
	if c.has("json") {
		return report(c, map[string]int{"removed": removed}, nil)
	}
	c.confirm("removed %s", words.Count(removed, "object"))
	return nil
}

func listCache(c *call, store *native.Cache) error {
	entries, err := store.List()
	if err != nil {
		return fmt.Errorf("cannot read the cache: %w", err)
	}
	table := view.Table{Header: []string{"key", "code", "size", "last used", "compiler"}}
	total := uint64(0)
	for _, e := range entries {
		total += uint64(e.Bytes)
		if e.Damaged {
			e.Code = "(damaged)"
		}
		table.Rows = append(table.Rows, []string{e.Key[:12], e.Code, humanize.IBytes(uint64(e.Bytes)), humanize.Time(e.Used), e.Compiler})
	}
	var shown view.View = view.Textf(view.Plain, "the cache is empty: 0 objects in %s", store.Dir)
	if len(entries) > 0 {
		shown = view.Group{table, view.Textf(view.Note, "%s, %s, in %s", words.Count(len(entries), "object"), humanize.IBytes(total), store.Dir)}
	}
	return report(c, struct {
		Folder  string         `json:"folder"`
		Entries []native.Entry `json:"entries"`
	}{store.Dir, entries}, shown)
}
