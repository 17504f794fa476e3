// Package bench measures what pipelines of passes do to a suite of programs.
package bench

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

// ManifestName is the file that, if a folder has it, describes the folder's suite.
const ManifestName = "bench.yaml"

// manifestVersion is the newest version of the manifest's format.
const manifestVersion = 1

// A Suite is programs, and the pipelines to measure them under. It is also the form of a manifest.
type Suite struct {
	Version   int       `yaml:"version"`
	Flags     Words     `yaml:"flags"` // for clang, before each program's own
	Pipelines []string  `yaml:"pipelines"`
	Programs  []Program `yaml:"programs"`

	Dir string `yaml:"-"` // where paths start, and where clang and the programs run
}

// A Program is one benchmark.
type Program struct {
	Name     string `yaml:"name"`
	Sources  Paths  `yaml:"sources"`
	Flags    Words  `yaml:"flags"`
	Args     Words  `yaml:"args"`
	Input    string `yaml:"input"`    // a file, for standard input
	Expected string `yaml:"expected"` // a file, with the standard output
	Ignore   string `yaml:"ignore"`   // a pattern for the lines of output that vary, such as timings
	Lenient  bool   `yaml:"lenient"`

	ignore *regexp.Regexp
}

// Words are written as a list, or as one string that is split as a shell would split it.
type Words []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (w *Words) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(w))
	}
	*w, err = shellquote.Split(node.Value)
	if err != nil {
		return &yaml.TypeError{Errors: []string{"line " + strconv.Itoa(node.Line) + ": " + strings.ToLower(err.Error())}}
	}
	return nil
}

// Paths are written as a list, or as one path.
type Paths []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Paths) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(p))
	}
	*p = Paths{node.Value}
	return nil
}

// NoPasses is the name of the pipeline that does nothing.
const NoPasses = "none"

// DefaultPipelines show LICM on its own, and with what prepares the ground for it.
var DefaultPipelines = []string{NoPasses, "licm", "mem2reg", "mem2reg,licm", "mem2reg,loop-rotate,licm,cse,dce"}

func errorf(format string, args ...any) *diag.Error { return diag.Errorf(diag.Pos{}, format, args...) }

// Open reads a manifest, or takes a folder of programs, or one program, for a suite.
func Open(h host.Host, path string) (*Suite, error) {
	info, err := h.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errorf("there is no folder or manifest %s", path)
	case err != nil:
		return nil, errorf("cannot read %s: %v", path, host.Cause(err))
	case !info.IsDir() && isProgram(path):
		s := &Suite{Dir: filepath.Dir(path)}
		s.add(h, filepath.Base(path))
		return s, nil
	case !info.IsDir():
		return readManifest(h, path)
	}
	if manifest := filepath.Join(path, ManifestName); exists(h, manifest) {
		return readManifest(h, manifest)
	}
	entries, err := h.Files().ReadDir(path)
	if err != nil {
		return nil, err
	}
	s := &Suite{Dir: path}
	for _, e := range entries {
		if !e.IsDir() && isProgram(e.Name()) && !strings.HasPrefix(e.Name(), ".") {
			if _, err := h.Stat(filepath.Join(path, e.Name())); err != nil {
				return nil, errorf("cannot read the programs in %s: %v", path, host.Cause(err))
			}
			s.add(h, e.Name())
		}
	}
	if len(s.Programs) == 0 {
		return nil, errorf("%s has no programs", path).WithHint("a suite is a folder of .c, .cpp, .ll or .bc files, or one with a %s", ManifestName)
	}
	return s, nil
}

func exists(h host.Host, path string) bool {
	_, err := h.Stat(path)
	return err == nil
}

func isProgram(path string) bool {
	return slices.Contains([]string{".c", ".cpp", ".cc", ".cxx", ".ll", ".bc"}, strings.ToLower(filepath.Ext(path)))
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// add adds a program of one file, with the NAME.in and NAME.out that lie beside it.
func (s *Suite) add(h host.Host, file string) {
	p := Program{Name: stem(file), Sources: Paths{file}}
	if exists(h, s.path(p.Name+".in")) {
		p.Input = p.Name + ".in"
	}
	if exists(h, s.path(p.Name+".out")) {
		p.Expected = p.Name + ".out"
	}
	if s.has(p.Name) {
		p.Name = file
	}
	s.Programs = append(s.Programs, p)
}

func (s *Suite) has(name string) bool {
	return slices.ContainsFunc(s.Programs, func(p Program) bool { return p.Name == name })
}

func (s *Suite) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

func readManifest(h host.Host, path string) (*Suite, error) {
	src, err := h.ReadText(path)
	if err != nil {
		return nil, err
	}
	s := &Suite{Dir: filepath.Dir(path)}
	decoder := yaml.NewDecoder(strings.NewReader(src.Text))
	decoder.KnownFields(true)
	if err := decoder.Decode(s); err != nil && !errors.Is(err, io.EOF) {
		return nil, manifestError(src, err)
	}
	return s, s.validate(path)
}

// manifestError gives a complaint of the YAML reader its place, and the manifest's own words.
func manifestError(src *diag.Source, err error) error {
	match := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(err.Error())
	if match == nil {
		return diag.Errorf(src.At(0), "this is not a manifest: %v", err)
	}
	number, _ := strconv.Atoi(match[1])
	offset := 0
	for line := range strings.Lines(src.Text) {
		number--
		if number <= 0 {
			offset += len(line) - len(strings.TrimLeft(line, " -"))
			break
		}
		offset += len(line)
	}
	e := diag.Errorf(src.At(offset), "%s", match[2])
	keys := []string{"version", "flags", "pipelines", "programs"}
	if strings.Contains(match[2], "bench.Program") {
		keys = []string{"name", "sources", "flags", "args", "input", "expected", "ignore", "lenient"}
	}
	if field := regexp.MustCompile(`^field (.*) not found`).FindStringSubmatch(match[2]); field != nil {
		e.Message = "a manifest has no key " + field[1] + " here"
		return e.WithHint("the keys are %s", strings.Join(keys, ", ")).Suggest("", field[1], slices.Values(keys))
	}
	if strings.HasPrefix(match[2], "cannot unmarshal") {
		e.Message = "this value has the wrong form for a manifest"
		return e.WithHint("programs is a list of entries such as `- {sources: [a.c, b.c], args: 10, expected: a.out}`, and pipelines a list of strings")
	}
	return e
}

func (s *Suite) validate(path string) error {
	if s.Version > manifestVersion {
		return errorf("%s has version %d, and this irlab reads up to version %d", path, s.Version, manifestVersion)
	}
	if len(s.Programs) == 0 {
		return errorf("%s lists no programs", path)
	}
	names := map[string]bool{}
	for i := range s.Programs {
		p := &s.Programs[i]
		if len(p.Sources) == 0 {
			return errorf("%s: program %s has no sources", path, cmp.Or(p.Name, strconv.Itoa(i+1)))
		}
		p.Name = cmp.Or(p.Name, stem(p.Sources[0]))
		if names[p.Name] {
			return errorf("%s: two programs are named %s", path, p.Name).WithHint("give one of them a `name:`")
		}
		names[p.Name] = true
		if p.Ignore != "" {
			var err error
			p.ignore, err = regexp.Compile(p.Ignore)
			if err != nil {
				return errorf("%s: the pattern that %s ignores: %v", path, p.Name, err)
			}
		}
	}
	return nil
}

// Keep drops every program but those named.
func (s *Suite) Keep(names []string) error {
	var all []string
	for _, p := range s.Programs {
		all = append(all, p.Name)
	}
	for _, name := range names {
		if !s.has(name) {
			return errorf("the suite has no program %s", name).WithHint("it has %s", strings.Join(all, ", ")).Suggest("", name, slices.Values(all))
		}
	}
	s.Programs = slices.DeleteFunc(s.Programs, func(p Program) bool { return !slices.Contains(names, p.Name) })
	return nil
}
