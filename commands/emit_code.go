//go:build !js

package commands

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/emit/llirgo"
	"irlab/internal/engine/native"
	"irlab/internal/host"
)

// This file has the kinds of code that the browser's build leaves out; see browser.go.

var emitLlir = llirgo.Emit

func emitAssembly(c *call) (string, error) {
	text, err := c.machineCode(native.Assembly)
	return string(text), err
}

func (c *call) machineCode(kind native.Output) ([]byte, error) {
	if err := c.allow(c.args[0], "run the native compiler"); err != nil {
		return nil, err
	}
	return native.Build(c.ctx, c.Host, c.module(), kind)
}

func binaryKind(name, summary string) emitKind {
	kind := map[string]native.Output{"so": native.SharedObject, "obj": native.Object, "exe": native.Executable}[name]
	return emitKind{summary: summary, write: func(c *call, file arg) error {
		if extension(file.value()) == ".h" {
			return file.errorf("that name is needed for the header").WithHint("`emit header -o %s` writes the header alone", file.text)
		}
		code, err := c.machineCode(kind)
		if err != nil {
			return err
		}
		header, err := cabi.Header(c.module())
		if err != nil {
			return err
		}
		if err := c.writeFile(file, code); err != nil {
			return err
		}
		info, err := c.Host.Stat(c.path(file))
		if err != nil || !info.Mode().IsRegular() {
			return err // a device has nothing beside it
		}
		if mode := info.Mode().Perm(); kind != native.Object {
			if err := c.Host.Chmod(c.path(file), mode|mode&0o444>>2); err != nil {
				return file.errorf("cannot make %s executable: %v", file.value(), host.Cause(err))
			}
		}
		return c.writeHeader(file, header)
	}}
}

// writeHeader puts the header beside a file of machine code, unless the user has one of that name.
func (c *call) writeHeader(beside arg, header string) error {
	name := strings.TrimSuffix(beside.value(), filepath.Ext(beside.value())) + ".h"
	old, err := c.Host.ReadFile(c.resolve(name))
	if !errors.Is(err, fs.ErrNotExist) && !bytes.HasPrefix(old, []byte(cabi.HeaderMark)) {
		c.confirm("wrote %s", beside.value())
		c.note("%s was not made by irlab, so it is left as it is; `emit header -o FILE` writes the header elsewhere", name)
		return nil
	}
	if err := c.saveAs(beside, name, c.resolve(name), []byte(header)); err != nil {
		return err
	}
	c.confirm("wrote %s and %s", beside.value(), name)
	return nil
}
