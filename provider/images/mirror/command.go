// Package mirror is the plugin's command of that name. It copies images, with their checksums, signatures and dates,
// into a folder that a catalog's mirrors input can read at a site without Internet.
package mirror

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

const usage = `Usage: pulumi-resource-openstackx mirror [options] FOLDER
       pulumi-resource-openstackx mirror [options] --check

Writes the current builds of presets and definition files to FOLDER/<host>/<path>, verified, with their checksums,
signatures and dates. A later run downloads only what is new. The catalog's input "mirrors" is printed at the end.

Options:
`

type options struct {
	folder, from, standard               string
	presets, files, only, exclude, keys  []string
	check, followLatest, allowUnverified bool
}

// Run carries out a command line. Progress goes to log, and the result to out. An image that fails does not hold up the others.
func Run(ctx context.Context, args []string, out, log io.Writer) error {
	o, err := parse(args, out)
	if errors.Is(err, flag.ErrHelp) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w; see `pulumi-resource-openstackx mirror --help`", err)
	}
	var problems problem.List
	p := makePlan(ctx, o, log, &problems)
	if problems.Len() > 0 {
		return problems.Err()
	}
	for _, group := range p.groups {
		if o.check {
			o.report(ctx, group, out, &problems)
		} else {
			o.update(ctx, group, log, &problems)
		}
		if ctx.Err() != nil {
			return fmt.Errorf("stopped; run the command again to go on: %w", context.Cause(ctx))
		}
	}
	if problems.Len() > 0 || o.check {
		return problems.Err()
	}
	// Last, since a definition is of no use before its images are there.
	for _, file := range p.definitions {
		problems.Add("--osism-file", o.write(file))
	}
	fmt.Fprintln(out, "mirrors:")
	for _, site := range p.sites() {
		fmt.Fprintf(out, "  %q: %q\n", site, filepath.Join(o.folder, localName(site)))
	}
	return problems.Err()
}

func parse(args []string, help io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("mirror", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	list := func(values *[]string, name, text string) {
		flags.Func(name, text+"; repeatable", func(value string) error {
			*values = append(*values, value)
			return nil
		})
	}
	flags.StringVar(&o.standard, "standard", "", "the images of SCS-0104 at this `level`: mandatory or recommended")
	list(&o.presets, "preset", "the preset with this `id`, such as debian-13, or all")
	list(&o.files, "osism-file", "the enabled definitions in the file, folder or URL at this `location`")
	list(&o.only, "only", "only the definitions that match this `pattern`")
	list(&o.exclude, "exclude", "no definition that matches this `pattern`")
	list(&o.keys, "signing-key", "trust the key at this `path` in place of the signed presets' own")
	flags.BoolVar(&o.followLatest, "follow-latest", false, "take a definition's latest_url, as osismOverrides.followLatest does")
	flags.BoolVar(&o.allowUnverified, "allow-unverified", false, "accept plain HTTP where no checksum or signature protects it")
	flags.StringVar(&o.from, "from", "", "read from another such mirror, at this URL or `folder`, in place of the publishers")
	flags.BoolVar(&o.check, "check", false, "only read and verify the checksums files; download no image and write nothing")

	var folders []string
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		folders = append(folders, flags.Arg(0))
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(help, usage)
		flags.SetOutput(help)
		flags.PrintDefaults()
	case err != nil:
	case o.check && len(folders) > 0:
		err = errors.New("--check writes nothing, so it takes no folder; to check a mirror, give it as --from")
	case !o.check && (len(folders) != 1 || folders[0] == ""):
		err = errors.New("give one folder to write to")
	case o.standard == "" && len(o.presets)+len(o.files) == 0:
		err = errors.New("nothing is selected; give --standard, --preset or --osism-file")
	case len(o.files) == 0 && (o.followLatest || len(o.only)+len(o.exclude) > 0):
		err = errors.New("--only, --exclude and --follow-latest apply to the definitions of --osism-file, and there are none")
	case !o.check:
		o.folder, err = filepath.Abs(folders[0])
	}
	return o, err
}
