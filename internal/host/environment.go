package host

import (
	"errors"
	"os"
	"path/filepath"
)

// Getenv returns a variable of the environment. A confined host has none.
func (h Host) Getenv(name string) string {
	if h.confined {
		return ""
	}
	return os.Getenv(name)
}

// Environ returns the environment, as NAME=value.
func (h Host) Environ() []string {
	if h.confined {
		return nil
	}
	return os.Environ()
}

var errNoHome = errors.New("there is no home folder here")

// HomeDir returns the user's home folder.
func (h Host) HomeDir() (string, error) {
	if h.confined || h.browser {
		return "", errNoHome
	}
	return os.UserHomeDir()
}

// CacheDir returns the system's folder for the user's caches.
func (h Host) CacheDir() (string, error) {
	if h.confined || h.browser {
		return "", errNoHome
	}
	return os.UserCacheDir()
}

// StateDir makes and returns the folder that holds the terminal's history, its saved sessions, and the ledger of saved files.
func (h Host) StateDir() (string, error) {
	dir := h.Getenv("XDG_STATE_HOME")
	if dir == "" {
		home, err := h.HomeDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(home, ".local", "state")
	}
	dir = filepath.Join(dir, "irlab")
	return dir, h.Files().MkdirAll(dir, 0o700)
}
