//go:build !js

package session

import (
	"errors"

	llir "github.com/llir/llvm/ir"

	"irlab/internal/ir/llirconv"
)

// This part of the Go API is left out of the browser's build, to which llir would add megabytes.

// Import makes a copy of m the session's module. m need not be valid or finished: [Session.Verify]
// explains what is wrong with it. No other goroutine may use m during the call.
func (s *Session) Import(m *llir.Module) error {
	if m == nil {
		return errors.New("there is no module to import")
	}
	return s.Do("import", func() error {
		converted, err := llirconv.From(m)
		if err == nil {
			s.Replace(converted)
		}
		return err
	})
}

// Export returns a copy of the module, which must be valid. Pointers get their types from how they
// are used, so those may differ from the types that were imported.
//
// omitted names what llir cannot hold and that does not bear on behaviour, such as newer attributes.
// Anything else that it cannot hold is named by the error.
func (s *Session) Export() (m *llir.Module, omitted []string, err error) {
	return llirconv.To(s.Module())
}
