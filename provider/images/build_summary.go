package images

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/openstackx/pulumi-openstackx/provider/images/series"
	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// A change is one kind of thing that an update does to images, as a sentence about some of them.
type change struct {
	op           component.Op
	format, noun string
}

var (
	removes   = change{component.Delete, "Deletes %s, except for builds that are in use or protected", "image"}
	expires   = change{component.Delete, "Deletes %s", "expired build"}
	moves     = change{component.Replace, "Publishes %s anew, under another ID; builds in a region that the catalog leaves go as on destroy", "image"}
	withdraws = change{component.Interrupt, "Withdraws %s at the end of life, so new servers no longer find the name", "image"}
	vacates   = change{component.Interrupt, "Leaves %s without a build, because none is good", "image"}
	rejects   = change{component.Update, "Rejects and hides %s", "build"}
	rotates   = change{component.Update, "Publishes a new build of %s under a new ID, and retires the present one", "image"}
	restores  = change{component.Update, "Makes %s current, with no transfer", "build"}
	adds      = change{component.Update, "Adds older builds to %s", "image"}
	edits     = change{component.Update, "Updates %s in place", "image"}
	waits     = change{component.Update, "May publish or delete builds of %s: that depends on what is not known yet", "image"}
	fails     = change{component.Update, "Cannot bring %s up to date, so the update will fail", "image"}
	releases  = change{component.Update, "Stops managing %s, and leaves all builds in Glance", "image"}
	adopts    = change{component.Import, "Takes over %s", "image"}
	creates   = change{component.Create, "Publishes %s", "image"}
	declares  = change{component.Create, "Adds %s, with no build to publish", "image"}

	allChanges = []change{
		removes, expires, moves, withdraws, vacates, rejects, rotates, restores, adds, edits, waits, fails, releases, adopts, creates, declares,
	}
)

// summarise has one sentence for each kind of change. Each series logs the details, and so does the ImageMark for
// those that go.
func summarise(c *component.Context, s *component.Summary) {
	s.Take(component.AnyOp, "ImageMark", "ImageBackendGuard")
	s.Take(component.Create|component.Delete, "ImageBootTestSweeper")
	s.SayEach(s.Take(component.AnyOp, "Image", "ImageAccess", "ImageBootTestSweeper"), map[string]string{
		"Image": "the image %s", "ImageAccess": "the sharing %s", "ImageBootTestSweeper": "the clean-up after boot tests",
	})
	subjects := map[change][]string{}
	note := func(kind change, subject string) { subjects[kind] = append(subjects[kind], subject) }

	if gone := s.Take(component.Delete, "ImageSeries"); len(gone) > 0 {
		saved, _ := component.SavedChildren[struct { // without them, the graver sentence holds
			OnDelete any `pulumi:"onDelete"`
			Frozen   any `pulumi:"frozen"`
		}](c)
		for _, step := range gone {
			if was := saved[component.ChildKey{Type: series.Token, Name: c.Child(step.Name)}]; was.OnDelete == string(catalog.Retain) || was.Frozen == true {
				note(releases, step.Name)
			} else {
				note(removes, step.Name)
			}
		}
	}
	for _, step := range s.Take(component.AnyOp, "ImageSeries") {
		noteChanges(step, note)
	}
	for _, kind := range allChanges {
		s.SayOf(kind.op, kind.format, kind.noun, subjects[kind])
	}
}

// A previewed is an image in a series' outputs.
type previewed struct {
	id, label, state string
	// pending says that it is yet to be published, and undecided that the series cannot tell what it will do.
	pending, undecided bool
}

func imagesIn(outputs property.Map) (all []previewed) {
	images := component.At(outputs, "images")
	if !images.IsArray() {
		return nil
	}
	for _, item := range images.AsArray().All {
		fields := item.AsMap()
		image := previewed{
			id: component.Text(fields, "id"), state: component.Text(fields, "state"),
			pending: fields.Get("published").IsComputed(), undecided: fields.Get("state").IsComputed(),
		}
		if !images.HasSecrets() {
			image.label = component.Text(fields, "version")
		}
		if image.state != series.Withheld {
			all = append(all, image)
		}
	}
	return all
}

func (image previewed) of(name string) string { return strings.TrimSpace(image.label + " of " + name) }

// noteChanges compares a series' images with those that its preview expects.
func noteChanges(step component.Step, note func(change, string)) {
	before, after := imagesIn(step.OldOutputs), imagesIn(step.NewOutputs)
	if len(after) > 0 && after[0].undecided && step.Op != component.Create {
		note(waits, step.Name)
		return
	}
	noted := false
	say := func(kind change, subject string) {
		noted = true
		note(kind, subject)
	}
	for _, was := range before {
		switch i := slices.IndexFunc(after, func(is previewed) bool { return is.id == was.id }); {
		case i < 0:
			say(expires, was.of(step.Name))
		case after[i].state == series.Rejected && was.state != series.Rejected:
			say(rejects, was.of(step.Name))
		}
	}
	if kind, changes := changeOfName(step, before, after); kind == restores {
		say(kind, after[0].of(step.Name))
	} else if changes {
		say(kind, step.Name)
	}
	if component.Text(step.NewOutputs, "failure") != "" {
		say(fails, step.Name)
	}
	// The inputs that choose a build have had their sentence.
	changed := slices.DeleteFunc(step.Changed(), func(input string) bool {
		return slices.Contains([]string{"resolved", "_hashed", "copy"}, input) ||
			noted && slices.Contains([]string{"versions", "pinVersion", "rejectVersions"}, input)
	})
	switch {
	case step.Op != component.Update:
	case len(changed) > 0:
		note(edits, step.Name+"'s "+strings.Join(changed, "/"))
	case !noted:
		note(edits, step.Name)
	}
}

// changeOfName says what becomes of the plain name.
func changeOfName(step component.Step, before, after []previewed) (kind change, changes bool) {
	oldID, newID := component.Text(step.OldOutputs, "current", "id"), component.Text(step.NewOutputs, "current", "id")
	hadName := oldID != "" && len(before) > 0 && before[0].state != series.Withdrawn
	isUpload := func(image previewed) bool {
		return image.id == "" || image.pending && !slices.ContainsFunc(before, func(was previewed) bool { return was.id == image.id })
	}
	uploads := len(after) > 0 && isUpload(after[0])
	switch {
	case hadName && (len(after) == 0 || after[0].state == series.Withdrawn):
		return withdraws, true
	case uploads && step.Op == component.Replace:
		return moves, true
	case uploads && hadName:
		return rotates, true
	case uploads:
		return creates, component.Text(step.NewOutputs, "failure") == ""
	case newID == "" && hadName:
		return vacates, true
	case step.Op != component.Update && newID == "":
		return declares, true
	case step.Op != component.Update:
		return adopts, true
	case newID != "" && (newID != oldID || !hadName && after[0].state != series.Withdrawn):
		return restores, true
	}
	return adds, slices.ContainsFunc(after, isUpload)
}
