// Package hooks collects an operator's files, and reads its hooks' bindings.
package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const (
	// MaxFiles limits the pod's mounts, since each file needs one.
	MaxFiles = 200

	libFolder    = "lib"
	configSuffix = ".yaml"
)

// A Source is one entry of the inputs: a file or folder at Path, or Text under Name.
type Source struct {
	Path, Name, Text string
	// Config becomes the file HOOK.yaml beside the hook.
	Config string
}

type collector struct {
	ctx      context.Context
	problems *problem.List
	files    map[string]File
	visited  int
}

// Collect returns the hooks folder's files, by name.
func Collect(ctx context.Context, hooks, lib []Source, problems *problem.List) []File {
	earlier := problems.Len()
	c := collector{ctx: ctx, problems: problems, files: map[string]File{}}
	for i, hook := range hooks {
		c.addSource(fmt.Sprintf("hooks[%d]", i), hook, "")
	}
	for i, shared := range lib {
		c.addSource(fmt.Sprintf("lib[%d]", i), shared, libFolder)
	}
	files := slices.SortedFunc(maps.Values(c.files), func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	for i, file := range files {
		switch {
		case isSkipped(file.Name):
		case isHelper(file, files):
			files[i].Executable = false
		case !file.Executable:
			problems.Addf(file.Place, "has no shebang, so it cannot run; start it with a line such as #!/usr/bin/env bash, "+
				"or move it to `lib` if it is not a hook")
		}
		if hook, isYAML := strings.CutSuffix(file.Name, configSuffix); isYAML && c.files[hook].IsHook() {
			files[i].Content = normalise(file.Content)
		}
		for folder := path.Dir(file.Name); folder != "."; folder = path.Dir(folder) {
			if other, taken := c.files[folder]; taken {
				problems.Addf(other.Place, "its name %q is also a folder that contains %s; change the `name` of one of them",
					folder, file.Place)
			}
		}
	}
	if problems.Len() == earlier && !slices.ContainsFunc(files, File.IsHook) {
		problems.Addf("hooks", "there is no hook; shell-operator skips files in `lib`, hidden files and data files such as .yaml")
	}
	checkSize(files, problems)
	return files
}

var answersConfig = regexp.MustCompile(`--config|configVersion|__config__`)

// isHelper tells whether a file outside lib is one that a hook loads. shell-operator skips it if it is not executable.
func isHelper(file File, files []File) bool {
	base := path.Base(file.Name)
	// A script may name the file, as a module too, or take everything in its folder.
	mention := `\b` + regexp.QuoteMeta(strings.TrimSuffix(base, path.Ext(base))) + `\b`
	if folder := path.Dir(file.Name); folder != "." {
		mention += `|\b` + regexp.QuoteMeta(path.Base(folder)) + `["']?/["']?\*`
	}
	if file.Executable {
		mention = `(?m)(^|[\s;&|])(source|\.)[ \t][^\n;&|]*\b` + regexp.QuoteMeta(base) + `\b`
	}
	isHook := answersConfig.Match(file.Content) ||
		slices.ContainsFunc(files, func(other File) bool { return other.Name == file.Name+configSuffix })
	mentions := regexp.MustCompile(mention).Match
	return !isHook && slices.ContainsFunc(files, func(other File) bool { return other.Name != file.Name && mentions(other.Content) })
}

func checkSize(files []File, problems *problem.List) {
	total := 0
	for _, file := range files {
		total += len(file.Content)
	}
	if total > kube.MaxDataBytes {
		largest := slices.MaxFunc(files, func(a, b File) int { return cmp.Compare(len(a.Content), len(b.Content)) })
		problems.Addf("hooks", "the files total %d bytes, but a ConfigMap holds at most %d; the largest is %s with %d bytes. "+
			"Put large files in a custom `image`, or download them in `setup`",
			total, kube.MaxDataBytes, largest.Place, len(largest.Content))
	}
}

func (c *collector) addSource(place string, s Source, below string) {
	if s.Name != "" && (!filepath.IsLocal(s.Name) || path.Clean(s.Name) == "." || strings.Contains(s.Name, `\`)) {
		c.problems.Addf(place+".name", "%q must be a relative path with forward slashes, such as sync.sh", s.Name)
		return
	}
	switch {
	case (s.Path == "") == (s.Text == ""):
		c.problems.Addf(place, "needs either `path` or `content`, but not both")
	case s.Text != "" && s.Name == "":
		c.problems.Addf(place+".name", "is required with `content`; give the file a name such as sync.sh")
	case s.Text != "":
		c.addWithConfig(place, s, below, NewFile(path.Join(below, s.Name), place+".content", []byte(s.Text)))
	case fetch.IsURL(s.Path):
		c.problems.Addf(place+".path", "must be a file or folder, not a URL; keep the code beside the program")
	case isFolder(s.Path) && s.Config != "":
		c.problems.Addf(place+".config", "applies to a single hook, but %s is a folder; "+
			"put a HOOK%s beside each hook instead", s.Path, configSuffix)
	case isFolder(s.Path):
		c.addFolder(s.Path, path.Join(below, s.Name))
	default:
		file, ok := c.read(place+".path", s.Path, path.Join(below, cmp.Or(s.Name, filepath.Base(s.Path))))
		if !ok {
			return
		}
		c.addWithConfig(place, s, below, file)
		_, err := os.Stat(fetch.Path(s.Path + configSuffix))
		if err == nil && s.Config == "" && below == "" {
			c.addPath(s.Path+configSuffix, file.Name+configSuffix)
		}
	}
}

func (c *collector) addWithConfig(place string, s Source, below string, file File) {
	if below == "" && isSkipped(file.Name) {
		c.problems.Addf(place, "shell-operator would not run %q, because it skips `lib`, hidden files and data files "+
			"such as .yaml; give it another `name`, or move it to `lib`", file.Name)
	}
	c.add(file)
	if s.Config != "" {
		c.add(NewFile(file.Name+configSuffix, place+".config", []byte(s.Config)))
	}
}

func (c *collector) addFolder(location, name string) {
	entries, err := os.ReadDir(fetch.Path(location))
	c.problems.Add(location, err)
	for _, entry := range entries {
		base := entry.Name()
		if !strings.HasPrefix(base, ".") && !strings.HasSuffix(base, "~") && base != "__pycache__" {
			c.addPath(filepath.Join(location, base), path.Join(name, base))
		}
	}
}

// addPath follows symbolic links. Counting the visits also ends a loop of links.
func (c *collector) addPath(location, name string) {
	c.visited++
	switch {
	case c.visited > MaxFiles:
		c.problems.Addf("hooks", "there are more than %d files and folders; list fewer, or put them in a custom `image`", MaxFiles)
	case isFolder(location):
		c.addFolder(location, name)
	default:
		if file, ok := c.read("hooks", location, name); ok {
			c.add(file)
		}
	}
}

func isFolder(location string) bool {
	info, err := os.Stat(fetch.Path(location))
	return err == nil && info.IsDir()
}

func (c *collector) read(place, location, name string) (File, bool) {
	if info, err := os.Stat(fetch.Path(location)); err == nil && !info.Mode().IsRegular() {
		c.problems.Addf(place, "%s is not a regular file; move it out of the folder", location)
		return File{}, false
	}
	content, err := fetch.ReadBytes(c.ctx, location)
	c.problems.Add(place, err)
	return NewFile(name, location, content), err == nil
}

func (c *collector) add(file File) {
	other, taken := c.files[file.Name]
	switch {
	case taken:
		c.problems.Addf(file.Place, "the name %q is already used by %s; list the file once, or change the `name` of one of them",
			file.Name, other.Place)
	case strings.ContainsFunc(file.Name, func(r rune) bool { return r == ':' || r == utf8.RuneError || unicode.IsControl(r) }):
		c.problems.Addf(file.Place, "the name %q cannot be mounted; rename it without colons and control characters", file.Name)
	default:
		// A data file is never executable, whatever its first line is: shell-operator would run a .yml.
		file.Executable = file.IsHook() || file.Executable && isInLib(file.Name)
		c.files[file.Name] = file
	}
}
