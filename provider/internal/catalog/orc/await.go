package orc

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// An orcError is an error that ORC reports, unlike a failure to reach the cluster.
type orcError struct{ message string }

func (e orcError) Error() string { return e.message }

var (
	unauthorized   = regexp.MustCompile(`authentication err.*got 401 instead`)
	permanentError = regexp.MustCompile(`got (400|401|403|404|413|415) instead|x509:|No suitable endpoint|auth option failed|` +
		`Missing input for argument|You must provide|^Waiting for (Secret/|finalizer)|no credentials for cloud|does not contain key`)
	quotesResponse = regexp.MustCompile(`got \d+ instead`)
	urlPattern     = regexp.MustCompile(`https?://[^\s"\]]+`)
)

// oneLine makes one line of a message of ORC, without any URL's credentials.
func oneLine(message string) string {
	return urlPattern.ReplaceAllStringFunc(strings.Join(strings.Fields(message), " "), fetch.Redact)
}

// explain adds the likely fix to a message of ORC.
func explain(message string) error {
	text := "ORC reports: " + oneLine(message)
	switch {
	case unauthorized.MatchString(text):
		text = "Keystone refused ORC's credentials. Check `cloudsYaml`, or change `credentialGeneration` " +
			"to get a new application credential. " + text
	case strings.Contains(message, "x509:"):
		text += "; for a private CA, set `caCert`"
	case strings.Contains(message, "authentication err"):
		text += "; check `authUrl`, which must work from inside the cluster, and `proxy`"
	case strings.Contains(message, "got 403 instead"):
		text += "; flavors and public images need credentials with the admin role"
	}
	return orcError{text}
}

// poll asks often at first, since most objects are ready within a second, and less often during a long download.
func (c *Controller) poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	pauses := wait.Backoff{Duration: c.timeouts.poll / 20, Factor: 1.25, Cap: c.timeouts.poll, Steps: math.MaxInt}
	return pauses.DelayFunc().Until(ctx, true, true, done)
}

// await polls an object, which is nil once it is gone, until done says so. It fails as soon as waiting is hopeless.
func (c *Controller) await(ctx context.Context, o object, done func(*liveObject) bool) (live *liveObject, err error) {
	now := time.Now()
	seen := progress{started: now, lastReaction: now, lastHealthy: now}
	err = c.poll(ctx, func(ctx context.Context) (bool, error) {
		live, err = c.get(ctx, o)
		switch {
		case err != nil || done(live):
			return true, err
		case live == nil:
			return true, fmt.Errorf("%s was deleted while ORC worked on it", o.ref())
		}
		c.concealCredentials(ctx, o, live)
		return false, c.checkProgress(ctx, o, live, &seen)
	})
	return live, err
}

// progress is what a wait has seen of an object so far.
type progress struct {
	started, lastReaction, lastHealthy time.Time
	lastError, lastStatus              string
}

// checkProgress updates seen and the status line, and returns an error if there is no point in waiting any longer.
func (c *Controller) checkProgress(ctx context.Context, o object, live *liveObject, seen *progress) error {
	progressing, download := live.condition("Progressing"), live.condition("Downloading")
	permanent := permanentError.MatchString(progressing.Message)
	if permanent || progressing.Reason == "TransientError" {
		seen.lastError = progressing.Message
	} else {
		seen.lastHealthy = time.Now()
	}
	if progressing.Type != "" || time.Since(seen.lastReaction) > c.timeouts.silent/2 && c.downloading(ctx, o) {
		seen.lastReaction = time.Now()
	}
	status := progressing.Message
	if download.Status == "True" {
		status = download.Message
	} else if download.Reason == "TransientError" {
		seen.lastError = download.Message
	}

	failingFor := time.Since(seen.lastHealthy)
	switch {
	case live.failed() && seen.lastError != "":
		return explain(progressing.Message + "; the last error was: " + seen.lastError)
	case live.failed(),
		// Each of ORC's retries counts towards locking the account.
		o.isCheck() && unauthorized.MatchString(oneLine(progressing.Message)) && !live.terminating(),
		permanent && failingFor > c.timeouts.permanent,
		failingFor > c.timeouts.transient && download.Status != "True":
		return explain(progressing.Message)
	case time.Since(seen.lastReaction) > c.timeouts.silent:
		return fmt.Errorf("ORC has not reacted to %s for %s; check that its controller is running: "+
			"kubectl --namespace orc-system get pods", o.ref(), c.timeouts.silent)
	case time.Since(seen.started) > c.timeouts.total:
		return fmt.Errorf("ORC has not finished %s in %s; it reports: %s", o.ref(), c.timeouts.total, oneLine(status))
	case status != seen.lastStatus:
		seen.lastStatus = status
		c.status(oneLine(status))
	}
	return nil
}

// downloading tells whether ORC is busy with an image. It has one worker for them, so the others get no reaction meanwhile.
func (c *Controller) downloading(ctx context.Context, o object) bool {
	if o.Kind != catalog.Image {
		return false
	}
	images, _ := c.listEverywhere(ctx, o) // an error here only shortens the wait
	return slices.ContainsFunc(images, func(image liveObject) bool { return image.condition("Downloading").Status == "True" })
}

// listEverywhere lists the objects of o's kind in all namespaces, or in o's for a user who may see no more.
func (c *Controller) listEverywhere(ctx context.Context, o object) ([]liveObject, error) {
	collection := kube.Ref{APIVersion: apiVersion, Resource: o.ref().Resource}
	objects, err := kube.List[liveObject](ctx, c.client, collection, "")
	if apierrors.IsForbidden(err) {
		collection.Namespace = o.Credentials.Namespace
		return kube.List[liveObject](ctx, c.client, collection, "")
	}
	return objects, err
}

// cleaningUp runs a step that must happen even after an interrupt, though then only briefly.
func cleaningUp(ctx context.Context, step func(context.Context) error) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
	}
	return step(ctx)
}
