package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const (
	alice sshkeys.Key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHm58lAkYUBUUrFfv77WGYTw1DaXUQIyfxkTMnmMU7QE"
	bob   sshkeys.Key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq"
)

func TestAKeyIsWithdrawnByRemovalOrRestriction(t *testing.T) {
	const fromOffice, fromHome = `from="192.0.2.1" ` + bob, `from="192.0.2.2" ` + bob
	for _, c := range []struct {
		before, now []sshkeys.Key
		want        []string
	}{
		{[]sshkeys.Key{alice}, []sshkeys.Key{alice, bob}, nil},
		{[]sshkeys.Key{fromOffice}, []sshkeys.Key{fromOffice}, nil},
		{[]sshkeys.Key{fromOffice}, []sshkeys.Key{bob}, nil},
		{[]sshkeys.Key{alice, bob}, []sshkeys.Key{alice}, []string{bob.Fingerprint()}},
		{[]sshkeys.Key{bob}, []sshkeys.Key{fromOffice}, []string{bob.Fingerprint()}},
		{[]sshkeys.Key{fromHome}, []sshkeys.Key{fromOffice}, []string{bob.Fingerprint()}},
		{[]sshkeys.Key{alice}, nil, []string{alice.Fingerprint()}},
	} {
		assert.Equal(t, c.want, withdrawn(grantsOf(c.before), c.now), "%v", c)
	}
}

func TestAnUnrecordedSetupIsFoundIfInputsWereOnlyAdded(t *testing.T) {
	today := setup{keys: []sshkeys.Key{alice, bob}, userData: "#!/bin/sh", kubeletArgs: map[string]string{"v": "2"}, openMetadata: true}
	assert.Contains(t, today.forerunners(), setup{keys: []sshkeys.Key{bob}, userData: "#!/bin/sh"})
	assert.Len(t, today.forerunners(), 4*2*2*2)
	assert.Equal(t, `[] "" map[] "" ""`, setup{}.text(), "as release 0.1.0 spelt it")
}
