package native

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"irlab/internal/engine/native/gccjit"
	"irlab/internal/host"
)

// The bounds of the cache. An entry goes when it has not been used for MaxAge, and the least
// recently used go when all together are larger than MaxBytes.
const (
	MaxAge   = 30 * 24 * time.Hour
	MaxBytes = 256 << 20
)

// cacheFormat is part of every key, so that entries of another format are never read, and in time are dropped.
const cacheFormat = "irlab native 1"

// A Cache is a folder of compiled objects, each named by the hash of its code, options and compiler.
//
// It needs no lock. An entry is one file that appears by a rename and never changes, and whoever
// finds it gone or damaged compiles it again. The file is the object, then a description in JSON,
// that description's length in four bytes, and the SHA-256 of the key and all before. The time of
// the file is that of its last use.
type Cache struct {
	Dir  string
	host host.Host
}

// OpenCache returns the user's cache, whose folder may not exist yet. IRLAB_CACHE moves it.
func OpenCache(h host.Host) (*Cache, error) {
	dir := h.Getenv("IRLAB_CACHE")
	if dir == "" {
		base, err := h.CacheDir()
		if err != nil {
			return nil, fmt.Errorf("there is no folder for the cache: %w; set IRLAB_CACHE to one", err)
		}
		dir = filepath.Join(base, "irlab")
	}
	dir, err := filepath.Abs(filepath.Join(dir, "native"))
	return &Cache{dir, h}, err
}

// writableCache returns the user's cache or, if that cannot be written, one that lasts until discard is called.
func writableCache(h host.Host) (c *Cache, discard func()) {
	if c, err := OpenCache(h); err == nil && h.Files().MkdirAll(c.Dir, 0o700) == nil && canWrite(c.Dir) {
		return c, func() {}
	}
	dir, discard, err := h.TempDir("irlab-native-")
	if err != nil {
		return &Cache{"/dev/null", h}, func() {} // the compiler needs a temporary folder too, and will say so
	}
	return &Cache{dir, h}, discard
}

type description struct {
	Code     string `json:"code"`
	Compiler string `json:"compiler"`
}

// An Entry is one object in the cache.
type Entry struct {
	Key      string    `json:"key"`
	Path     string    `json:"path"`
	Code     string    `json:"code"` // what was run when it was compiled, as in "@main of list.c"
	Compiler string    `json:"compiler"`
	Bytes    int64     `json:"bytes"`
	Used     time.Time `json:"used"`
	Damaged  bool      `json:"damaged"`
}

// A cached is an object that was found sound.
type cached struct {
	path string
	data []byte
}

const objectSuffix, loaderSuffix, partSuffix = ".so", ".host", ".part"

// isOurs reports whether the cache may have made a file of this name. It leaves all others alone.
var isOurs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{32}(\.so|\.host|-[0-9]+\.part)$`) })

// get returns what a tape compiles to, and compiles it only if the cache lacks that.
func (c *Cache) get(ctx context.Context, lib *gccjit.Library, tape *gccjit.Tape, kind Output, code string) (*cached, error) {
	return c.getFor(ctx, lib, tape.Bytes(), func() (*gccjit.Tape, error) { return tape, nil }, kind, code)
}

// getFor is get for code that source stands for, so that its tape is made only if the cache lacks it.
func (c *Cache) getFor(ctx context.Context, lib *gccjit.Library, source []byte, record func() (*gccjit.Tape, error), kind Output, code string) (*cached, error) {
	h := sha256.New()
	fmt.Fprintln(h, cacheFormat, lib.Identity, kind)
	h.Write(source)
	key := fmt.Sprintf("%x", h.Sum(nil)[:16])
	path := filepath.Join(c.Dir, key+objectSuffix)
	if kind == gccjit.Executable {
		path = filepath.Join(c.Dir, key+loaderSuffix)
	}
	if data, _, ok := c.read(path, key); ok {
		_ = c.host.Touch(path)        // at worst it is dropped early
		_ = c.host.Chmod(path, 0o700) // a copied cache may have lost the right to execute
		return &cached{path, data}, nil
	}
	tape, err := record()
	if err != nil {
		return nil, err
	}
	product, err := lib.Compile(ctx, tape, kind)
	if err != nil {
		return nil, err
	}
	c.prune()
	if err := c.write(path, key, seal(key, product.Data, description{code, "libgccjit " + product.Version})); err != nil {
		return nil, fmt.Errorf("cannot write to the cache: %w", err)
	}
	return &cached{path, product.Data}, nil
}

func checksum(key string, data []byte) []byte {
	h := sha256.New()
	h.Write([]byte(key))
	h.Write(data)
	return h.Sum(nil)
}

func seal(key string, object []byte, d description) []byte {
	text, _ := json.Marshal(d) // strings cannot fail
	data := binary.LittleEndian.AppendUint32(slices.Concat(object, text), uint32(len(text)))
	return append(data, checksum(key, data)...)
}

// read returns the object in an entry, and reports whether it is there and sound.
func (c *Cache) read(path, key string) (object []byte, d description, ok bool) {
	data, err := c.host.ReadFile(path)
	end := len(data) - sha256.Size
	if err != nil || end < 4 || !bytes.Equal(data[end:], checksum(key, data[:end])) {
		return nil, d, false
	}
	start := end - 4 - int(binary.LittleEndian.Uint32(data[end-4:]))
	if start < 0 || json.Unmarshal(data[start:end-4], &d) != nil {
		return nil, d, false
	}
	return data[:start], d, true
}

// write does not wait for the disk: what a power cut tears fails its checksum.
func (c *Cache) write(path, key string, data []byte) error {
	if err := c.host.Files().MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	f, part, err := c.host.TempFile(c.Dir, key+"-*"+partSuffix)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, c.host.Chmod(part, 0o700), f.Close())
	if err == nil {
		if info, err := c.host.Stat(path); err == nil && info.IsDir() {
			_ = c.host.RemoveAll(path) // the rename says if that failed
		}
		err = c.host.Files().Rename(part, path)
	}
	if err != nil {
		_ = c.host.Files().Remove(part)
	}
	return err
}

// files returns the cache's files, most recently used first.
func (c *Cache) files() (files []fs.FileInfo, err error) {
	entries, err := c.host.Files().ReadDir(c.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && isOurs().MatchString(e.Name()) {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, nil
}

// abandonedAge is when a file that is still being written is taken to have been left by a crash.
const abandonedAge = time.Hour

// prune drops what is past the cache's bounds. What cannot be dropped now is tried again next time.
func (c *Cache) prune() {
	files, _ := c.files()
	total := int64(0)
	for _, info := range files {
		age := time.Since(info.ModTime())
		writing := strings.HasSuffix(info.Name(), partSuffix)
		total += info.Size()
		if writing && age > abandonedAge || !writing && (age > MaxAge || total > MaxBytes) {
			_ = c.host.Files().Remove(filepath.Join(c.Dir, info.Name()))
			total -= info.Size()
		}
	}
}

// List drops what is unused and returns the other objects, most recently used first.
func (c *Cache) List() ([]Entry, error) {
	c.prune()
	files, err := c.files()
	list := []Entry{}
	for _, info := range files {
		if key, ok := strings.CutSuffix(info.Name(), objectSuffix); ok {
			path := filepath.Join(c.Dir, info.Name())
			_, d, sound := c.read(path, key)
			list = append(list, Entry{key, path, d.Code, d.Compiler, info.Size(), info.ModTime(), !sound})
		}
	}
	return list, err
}

// Clear removes every entry, and returns how many objects there were. A run in progress goes on.
func (c *Cache) Clear() (objects int, err error) {
	files, err := c.files()
	for _, info := range files {
		if strings.HasSuffix(info.Name(), partSuffix) && time.Since(info.ModTime()) < abandonedAge {
			continue
		}
		if failed := c.host.RemoveAll(filepath.Join(c.Dir, info.Name())); failed != nil {
			err = failed
		} else if strings.HasSuffix(info.Name(), objectSuffix) {
			objects++
		}
	}
	return objects, err
}
