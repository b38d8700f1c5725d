package boottest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cinder"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/console"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// The results of a test. They are a stored format.
const (
	Passed = "passed"
	Failed = "failed"
	// Inconclusive says that the cloud could not run the test, or that the test was interrupted.
	Inconclusive = "inconclusive"
)

// A Test is of one image.
type Test struct {
	Settings
	Session *openstack.Session
	// Mark is the catalog's token.
	Mark  string
	Image glance.Image
	// Status reports progress.
	Status func(text string)
}

// A buildError is the image's fault. Every other error is the cloud's.
type buildError struct{ error }

// A roomError says that a quota or the cloud itself is full.
type roomError struct{ error }

// A gate bounds a catalog's test servers.
type gate struct {
	turns chan struct{}
	alone sync.RWMutex
}

var gates sync.Map // a catalog's token → *gate

// Run boots a server and deletes it again. Unless the result is [Passed], the error continues a sentence about the build.
func (t Test) Run(ctx context.Context) (result string, err error) {
	stored, _ := gates.LoadOrStore(t.Mark, &gate{turns: make(chan struct{}, t.MaxServers)})
	gate := stored.(*gate)
	select {
	case gate.turns <- struct{}{}:
		defer func() { <-gate.turns }()
		err = t.attempt(ctx, gate.alone.RLocker())
	case <-ctx.Done():
		err = ctx.Err()
	}
	if errors.As(err, &roomError{}) && t.MaxServers > 1 {
		// The catalog's other test servers may have taken the room.
		err = t.attempt(ctx, &gate.alone)
	}
	switch {
	case err == nil:
		return Passed, nil
	case errors.As(err, &buildError{}):
		return Failed, fmt.Errorf("failed its boot test: %w", err)
	}
	return Inconclusive, fmt.Errorf("could not be tested: %w", err)
}

// cleanupTimeout also holds after Ctrl-C, since a server that stays costs money.
const cleanupTimeout = 5 * time.Minute

func (t Test) attempt(ctx context.Context, turn sync.Locker) error {
	turn.Lock()
	defer turn.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	name := imagePrefix(t.Mark, t.Image.ID) + strings.ToLower(rand.Text()[:4])
	err := t.boot(ctx, name)
	if status := openstack.Status(err); status == http.StatusRequestEntityTooLarge ||
		status != 0 && strings.Contains(strings.ToLower(err.Error()), "quota") {
		err = roomError{fmt.Errorf("the project has no room for a test server: %w", err)}
	}

	t.Status("deleting the test server")
	if left := Clear(context.WithoutCancel(ctx), t.Session, t.Mark, t.Image.ID); left != nil {
		// The result then counts for nothing, so that the next run comes back to this image.
		left = fmt.Errorf("the test server %s could not be removed, which the next update tries again: %w", name, left)
		if err != nil {
			return fmt.Errorf("%w. Before that: %v", left, err)
		}
		return left
	}
	return err
}

func (t Test) boot(ctx context.Context, name string) error {
	timeout, err := time.ParseDuration(t.Timeout)
	if err != nil {
		return err
	}
	compute, err := nova.For(t.Session)
	if err != nil {
		return err
	}
	flavor, err := findFlavor(t.Session, ctx, t.Flavor)
	if err != nil {
		return err
	}
	if err := Fits(*flavor, t.Image); err != nil {
		return err
	}
	server := nova.BareServer{Name: name, FlavorID: flavor.ID, ImageID: t.Image.ID}
	judge := &judge{expect: t.Expect}
	if t.Network != "" {
		if server.PortID, judge.addresses, err = t.makePort(ctx, name); err != nil {
			return err
		}
	}
	if flavor.Disk == 0 {
		t.Status("making the test server's volume")
		if server.VolumeID, err = t.makeVolume(ctx, name, timeout); err != nil {
			return err
		}
	}
	t.Status("starting a test server")
	// A request that Ctrl-C cut short could take effect after the clean-up has looked.
	id, err := compute.EnsureServer(context.WithoutCancel(ctx), server)
	if err == nil {
		err = t.awaitStart(ctx, compute, id, timeout)
	}
	if err != nil {
		return err
	}
	t.Status("waiting for the test server to boot")
	return t.verdict(judge, console.Watch(ctx, compute, id, timeout, judge.read))
}

// Fits tells why a flavor is too small for an image, if it is.
func Fits(flavor nova.Flavor, image glance.Image) error {
	const fix = "; choose a larger bootTest.flavor, or give the image bootTest: false"
	switch needed := diskSize(image); {
	case flavor.RAM < image.MinRAM:
		return fmt.Errorf("the test's flavor has %d MiB of RAM, and the image needs %d"+fix, flavor.RAM, image.MinRAM)
	case flavor.Disk > 0 && flavor.Disk < needed:
		return fmt.Errorf("the test's flavor has a disk of %d GiB, and the image needs %d"+fix, flavor.Disk, needed)
	}
	return nil
}

// diskSize is the least that the image needs, in GiB.
func diskSize(image glance.Image) int {
	const gib = 1 << 30
	return max(image.MinDisk, int((max(image.Size, image.VirtualSize)+gib-1)/gib))
}

func (t Test) makePort(ctx context.Context, name string) (id string, addresses []netip.Addr, err error) {
	network, err := findNetwork(t.Session, ctx, t.Network)
	if err != nil {
		return "", nil, err
	}
	group, err := neutron.EnsureDHCPOnlyGroup(context.WithoutCancel(ctx), t.Session, name)
	if err != nil {
		return "", nil, err
	}
	port, err := neutron.EnsurePort(context.WithoutCancel(ctx), t.Session, network.ID, group, name)
	if err != nil {
		return "", nil, err
	}
	for _, fixed := range port.FixedIPs {
		if address, err := netip.ParseAddr(fixed.IPAddress); err == nil {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return "", nil, fmt.Errorf("the network %q gave the port no address, as a routed network does; choose another", t.Network)
	}
	// The kernel gives itself an IPv6 address even if the image's DHCP client is broken.
	if slices.ContainsFunc(addresses, netip.Addr.Is4) {
		addresses = slices.DeleteFunc(addresses, netip.Addr.Is6)
	}
	return port.ID, addresses, nil
}

func (t Test) makeVolume(ctx context.Context, name string, timeout time.Duration) (id string, err error) {
	// An older Glance does not know how large a qcow2 is once unpacked. This holds the usual cloud images.
	const unknownSize = 20
	size := diskSize(t.Image)
	if t.Image.VirtualSize == 0 && t.Image.DiskFormat != "raw" && t.Image.MinDisk == 0 {
		size = max(size, unknownSize)
	}
	client, err := t.Session.Volume()
	if err == nil {
		id, err = cinder.EnsureFromImage(context.WithoutCancel(ctx), client, name, t.Image.ID, size)
	}
	if err != nil {
		return "", err
	}
	return id, t.await(ctx, "Cinder did not fill the volume", timeout, func() (bool, error) {
		volume, err := cinder.Get(ctx, client, id)
		if err == nil && (volume == nil || volume.Status == "error") {
			err = errors.New("the volume could not be made from the image; `openstack volume message list` shows Cinder's reason")
		}
		return err == nil && volume.Status == "available", err
	})
}

func (t Test) awaitStart(ctx context.Context, compute *nova.Client, id string, timeout time.Duration) error {
	return t.await(ctx, "Nova did not start the server", timeout, func() (bool, error) {
		server, err := compute.Server(ctx, id)
		switch {
		case server == nil:
			return false, cmp.Or(err, errors.New("somebody has deleted the test server"))
		case server.Status == "ERROR" && strings.Contains(server.Fault.Message, "No valid host"):
			return false, roomError{fmt.Errorf("the cloud has no room for a test server, or no host that suits the image's properties. "+
				"Nova's reason: %s", server.Fault.Message)}
		case server.Status == "ERROR":
			return false, fmt.Errorf("the cloud could not start the test server. Nova's reason: %s", server.Fault.Message)
		}
		return server.Status != "BUILD", nil
	})
}

func (t Test) await(ctx context.Context, failure string, timeout time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(timeout)
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		finished, err := done()
		if !finished && err == nil && time.Now().After(deadline) {
			err = fmt.Errorf("%s within %s; a longer bootTest.timeout may help", failure, t.Timeout)
		}
		return finished, err
	})
}

// verdict tells a broken build from a cloud that cannot show whether it is. ended is the error of [console.Watch].
func (t Test) verdict(j *judge, ended error) error {
	ending := "within " + t.Timeout
	var stopped console.StoppedError
	var late console.TimeoutError
	switch {
	case errors.As(ended, &console.UnavailableError{}):
		return fmt.Errorf("the server started, but %w; where the cloud or your role has none, remove bootTest", ended)
	case errors.As(ended, &stopped) && stopped.Status == "SHUTOFF":
		ending = "before the server shut down"
	case errors.As(ended, &stopped):
		return fmt.Errorf("the test server did not last: %w", ended)
	case errors.As(ended, &late) && late.Cause != nil:
		return fmt.Errorf("the server's console could not be read: %w", late.Cause)
	case ended != nil && !errors.As(ended, &late):
		return ended
	}
	switch fault := j.fault(ending); {
	case fault == "":
		return nil
	case len(j.lines) == 0:
		return fmt.Errorf("nothing appeared on the server's console %s. Either the build does not reach its kernel, "+
			"or it does not write to the first serial port, or the cloud records no console", ending)
	default:
		return buildError{fmt.Errorf("%s. The end of its console:%s", fault, j.tail())}
	}
}
