package live

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

func newSigner(t *testing.T) SigningKey {
	signer, err := NewSigningKey()
	require.NoError(t, err)
	return signer
}

// newKey returns an RSA key of 4096 bits that nobody can log in with.
func newKey(t *testing.T) sshkeys.Key {
	modulus, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 4096))
	require.NoError(t, err)
	public, err := ssh.NewPublicKey(&rsa.PublicKey{N: modulus.SetBit(modulus, 0, 1), E: 65537})
	require.NoError(t, err)
	return sshkeys.Key(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))))
}

func accountsOf(all ...guest.Account) Roster { return NewRoster(all, "", nil) }

// crowd has an authority, and people with two keys, a limit and an end each.
func crowd(t *testing.T, people int) Roster {
	var accounts []guest.Account
	for i := range people {
		accounts = append(accounts, guest.Account{
			Name: "p" + strings.ToLower(rand.Text()[:8]), Keys: []sshkeys.Key{newKey(t), newKey(t).With("no-pty")},
			PermitOpen: []string{fmt.Sprintf("192.168.0.%d:22", i)}, Expires: fmt.Sprintf("2990-%02d-%02d", 1+i%12, 1+i%28),
		})
	}
	return NewRoster(accounts, "", []sshkeys.Key{newKey(t)})
}

func TestARosterGivesItsGuestBack(t *testing.T) {
	want := guest.Guest{UserCAKeys: []sshkeys.Key{newKey(t)}, Accounts: []guest.Account{
		{Name: "zed", Keys: []sshkeys.Key{newKey(t)}, Sudo: true}, {Name: "ann", PermitOpen: []string{guest.Nowhere}, Expires: "2990-01-01"},
	}}
	var got guest.Guest
	NewRoster(want.Accounts, "zed", want.UserCAKeys).Fill(&got)
	assert.Equal(t, want, got)
}

func TestAHundredPeopleWithRSAKeysFitNovasDefaultLimits(t *testing.T) {
	accounts := crowd(t, 100)
	items, err := accounts.items(newSigner(t), serverID, 1<<40)
	require.NoError(t, err)
	assert.Len(t, items, accounts.ItemCount())
	assert.Less(t, len(items), 128*2/3)
	for name, value := range items {
		assert.Regexp(t, `^[a-z0-9_]{1,255}$`, name)
		assert.Regexp(t, `^[ -~]{1,255}$`, value)
	}
	t.Logf("%d items", len(items))
}

func TestAnOptionInQuotesIsNoOption(t *testing.T) {
	for line, has := range map[sshkeys.Key]bool{
		`PermitOpen="a:1" t k`: true, `no-pty,permitopen="a:1" t k`: true, `command="a \" b",permitopen="a:1" t k`: true,
		`t k`: false, `command="x,permitopen,y" t k`: false, `command="\",permitopen=\"" t k`: false,
	} {
		assert.Equal(t, has, HasOption(line, "permitopen"), line)
	}
}

func TestOnlyTheGuestCanConfirmAList(t *testing.T) {
	signer := newSigner(t)
	list := AccessState{AccessArgs: AccessArgs{ServerID: serverID, SigningKey: string(signer)}, Number: 7}
	for console, applied := range map[string]bool{
		"login: \r\nopenstackx-access: list 7 applied " + signer.proof(serverID, 7) + "\r\n": true,
		"openstackx-access: list 7 applied\n":                                                false,
		"openstackx-access: list 7 applied " + signer.proof(serverID, 6):                     false,
		"openstackx-access: list 7 applied " + signer.proof("another", 7):                    false,
		"openstackx-access: list 6 applied " + signer.proof(serverID, 6):                     false,
	} {
		assert.Equal(t, applied, list.answerIn(console).applied, console)
	}
}

func TestTheUserDataCannotSignAList(t *testing.T) {
	signer := newSigner(t)
	assert.NotContains(t, fmt.Sprint(*Agent(signer, "")), string(signer))
	assert.NotEqual(t, Agent(signer, "").Identity, Agent(newSigner(t), "").Identity)
}

func TestEveryLossOfSudoCountsUntilItIsUndoneOnTheSameServer(t *testing.T) {
	keys, record := []sshkeys.Key{newKey(t), newKey(t), newKey(t)}, SudoRecord{}
	root := func(name string, keys ...sshkeys.Key) guest.Account {
		return guest.Account{Name: name, Keys: keys, Sudo: true}
	}
	until := func(day string, a guest.Account) guest.Account { a.Expires = day; return a }
	ann, ben, cy := root("ann", keys[0]), root("ben", keys[1]), root("cy", keys[2])
	for i, step := range []struct {
		roster      Roster
		server      string
		revocations int
		losers      string
	}{
		{accountsOf(ann, guest.Account{Name: "jumper", Keys: keys}), "", 0, ""},
		{accountsOf(ann, ben), "a", 0, ""},
		{accountsOf(ann), "a", 1, "ben"}, // ben was not in the server's first list
		{accountsOf(ann), "a", 1, "ben"}, // that run has failed
		{accountsOf(cy), "a", 1, "ann,ben"},
		{accountsOf(ann, ben, cy), "a", 0, ""},
		{accountsOf(root("ann", keys[0], keys[1]), cy), "a", 1, "ben"},
		{accountsOf(root("ann", keys[0], keys[1]), cy), "b", 1, ""},
		{accountsOf(root("ann", keys[0], keys[1]), ben, cy), "b", 1, ""},
		{accountsOf(ann, guest.Account{Name: "ben", Keys: ben.Keys}, cy), "b", 2, "ann,ben"},
		{NewRoster([]guest.Account{ann, cy}, "", keys[1:2]), "c", 2, ""},
		{accountsOf(ann, cy), "c", 3, "ann,cy"},
		{accountsOf(root("ann", keys[0].With(`from="192.0.2.1"`)), cy), "d", 4, "ann"},
		{accountsOf(ann, until("2990-01-01", cy)), "e", 5, "cy"},
		{accountsOf(ann, until("2991-01-01", cy)), "f", 5, ""},
		{accountsOf(ann, until("2990-06-01", cy)), "f", 6, "cy"},
	} {
		record = record.Next(step.roster, step.server)
		assert.Equal(t, step.revocations, record.Revocations, i)
		assert.Equal(t, step.losers, strings.Join(record.Losers(step.server), ","), i)
	}
}
