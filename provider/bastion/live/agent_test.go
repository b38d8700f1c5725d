package live

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const serverID = "server-1"

// A rig is the real agent with its files, and a metadata service on loopback.
type rig struct {
	*testing.T
	folder string
	signer SigningKey
	number int
	// metadata is nil during an outage.
	metadata atomic.Pointer[map[string]string]
	input    io.WriteCloser
	output   *bufio.Scanner
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, folder: t.TempDir(), signer: newSigner(t), number: 100}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if items := r.metadata.Load(); items != nil && request.URL.Path == "/openstack/latest/meta_data.json" {
			assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"meta": items}))
			return
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(service.Close)
	for _, file := range Agent(r.signer, "").Files {
		r.write(path.Base(file.Path), file.Content)
	}
	r.write("instance-data.json", fmt.Sprintf(`{"v1": {"instance_id": %q}, "merged_cfg": {"datasource": {"OpenStack":
		{"metadata_urls": ["%s/wrong", "%[2]s/"]}}}}`, serverID, service.URL))
	require.NoError(t, os.Mkdir(filepath.Join(r.folder, "accounts"), 0o700))
	r.restart()
	return r
}

func (r *rig) write(name, content string) {
	require.NoError(r, os.WriteFile(filepath.Join(r.folder, name), []byte(content), 0o600))
}

func (r *rig) restart() {
	command := exec.Command("python3", "-IB", "testdata/harness.py", r.folder)
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	require.NoError(r, err)
	output, err := command.StdoutPipe()
	require.NoError(r, err)
	require.NoError(r, command.Start())
	r.Cleanup(func() {
		input.Close()
		assert.NoError(r, command.Wait())
	})
	r.input, r.output = input, bufio.NewScanner(output)
}

// step returns what the agent says and does when it finds this metadata.
func (r *rig) step(items map[string]string) (said string) {
	r.metadata.Store(nil)
	if items != nil {
		r.metadata.Store(&items)
	}
	_, err := fmt.Fprintln(r.input)
	require.NoError(r, err)
	for r.output.Scan() && r.output.Text() != "." {
		said += r.output.Text() + "\n"
	}
	return said
}

func (r *rig) next(accounts Roster) map[string]string {
	r.number++
	items, err := accounts.items(r.signer, serverID, r.number)
	require.NoError(r, err)
	return items
}

func (r *rig) answerIn(said string) answer {
	return AccessState{AccessArgs: AccessArgs{ServerID: serverID, SigningKey: string(r.signer)}, Number: r.number}.answerIn(said)
}

// apply requires a confirmation, and returns what the agent has done to accounts and sessions.
func (r *rig) apply(accounts Roster) (done []string) {
	said := r.step(r.next(accounts))
	require.True(r, r.answerIn(said).applied, said)
	for line := range strings.Lines(said) {
		if !strings.HasPrefix(line, consolePrefix) {
			done = append(done, strings.TrimSpace(line))
		}
	}
	return done
}

// offer returns the lines of authorized_keys that sshd gets when a client offers the key.
func (r *rig) offer(name string, key sshkeys.Key) string {
	arguments := append([]string{"find-key.sh", "keys", name, key.Fingerprint()}, strings.Fields(string(key))...)
	command := exec.Command("sh", arguments...)
	command.Dir = r.folder
	output, err := command.Output()
	require.NoError(r, err)
	return strings.TrimSuffix(string(output), "\n")
}

func TestTheAgentAdmitsEachKeyToItsOwnAccountWithItsOptions(t *testing.T) {
	r, first, second, authority := newRig(t), newKey(t), newKey(t), newKey(t)
	const options = `command="echo \"a  b\" \\n $HOME * ü",from="192.0.2.0/24"`
	accounts := accountsOf(
		guest.Account{Name: "ann", Keys: []sshkeys.Key{first, second.With(options)}},
		guest.Account{Name: "an", Keys: []sshkeys.Key{second.With("no-pty")}, PermitOpen: []string{"[2001:db8::7]:22", "db:*"}},
		guest.Account{Name: "cy", Keys: []sshkeys.Key{first.With("port-forwarding")}, PermitOpen: []string{guest.Nowhere}},
		guest.Account{Name: "gone", Keys: []sshkeys.Key{first}, Expires: "2020-01-01"},
		guest.Account{Name: "keyless"},
	)
	assert.Empty(t, r.apply(accounts))

	assert.EqualValues(t, first, r.offer("ann", first))
	assert.EqualValues(t, options+" "+second, r.offer("ann", second))
	assert.EqualValues(t, `no-pty,permitopen="[2001:db8::7]:22",permitopen="db:*" `+second, r.offer("an", second))
	assert.EqualValues(t, "port-forwarding,no-port-forwarding "+first, r.offer("cy", first))
	for _, name := range []string{"an", "gone", "keyless", "stranger", "*"} {
		assert.Empty(t, r.offer(name, first), name)
	}

	r.apply(NewRoster([]guest.Account{{Name: "dee", PermitOpen: []string{"db:22"}}}, "", []sshkeys.Key{authority}))
	assert.EqualValues(t, `cert-authority,principals="dee",permitopen="db:22" `+authority, r.offer("dee", authority))
}

func TestOnlyThoseWhoLoseSomethingLoseTheirSessions(t *testing.T) {
	r, first, second := newRig(t), newKey(t), newKey(t)
	bystander := guest.Account{Name: "zoe", Keys: []sshkeys.Key{first}}
	before := guest.Account{Name: "ann", Keys: []sshkeys.Key{first}, PermitOpen: []string{"a:1", "b:2"}, Expires: "2990-01-01"}
	for name, c := range map[string]struct {
		change      func(*guest.Account)
		ends, loses bool
	}{
		"another key":    {change: func(a *guest.Account) { a.Keys = append(a.Keys, second) }},
		"sudo":           {change: func(a *guest.Account) { a.Sudo = true }},
		"more targets":   {change: func(a *guest.Account) { a.PermitOpen = []string{"a:1", "b:2", "c:3"} }},
		"any target":     {change: func(a *guest.Account) { a.PermitOpen = nil }},
		"no end":         {change: func(a *guest.Account) { a.Expires = "" }},
		"an earlier end": {func(a *guest.Account) { a.Expires = "2980-01-01" }, false, true},
		"a past end":     {func(a *guest.Account) { a.Expires = "2020-01-01" }, true, true},
		"a new key":      {func(a *guest.Account) { a.Keys = []sshkeys.Key{second} }, true, true},
		"a new option":   {func(a *guest.Account) { a.Keys = []sshkeys.Key{first.With("no-pty")} }, true, true},
		"fewer targets":  {func(a *guest.Account) { a.PermitOpen = []string{"a:1"} }, true, true},
		"no target":      {func(a *guest.Account) { a.PermitOpen = []string{guest.Nowhere} }, true, true},
	} {
		after := before
		c.change(&after)
		r.apply(accountsOf(before, bystander))
		done := r.apply(accountsOf(after, bystander))
		assert.Equal(t, c.ends, len(done) > 0, name)
		assert.Subset(t, []string{"end ann"}, done, name)
		for day, loses := range map[string]bool{"2026-01-01": c.ends, SomeDay: c.loses} {
			assert.Equal(t, loses, len(accountsOf(before, bystander).Losers(accountsOf(after, bystander), day)) == 1, name)
		}
	}
	assert.Equal(t, []string{"end ann", "delete ann"}, r.apply(accountsOf(bystander)))
	assert.Empty(t, r.offer("ann", first))
	assert.NotEmpty(t, r.offer("zoe", first))
}

func TestTheAgentKeepsItsListWhateverElseTheMetadataHolds(t *testing.T) {
	r, good, bad := newRig(t), newKey(t), newKey(t)
	unwanted := crowd(t, 20)
	unwanted.Authorities = nil
	maps.Copy(unwanted.People, accountsOf(guest.Account{Name: "ann", Keys: []sshkeys.Key{bad}}).People)
	older := r.next(unwanted)
	r.apply(accountsOf(guest.Account{Name: "ann", Keys: []sshkeys.Key{good}}))
	inUse := r.number

	signed := func(signer SigningKey, server string) map[string]string {
		items, err := unwanted.items(signer, server, inUse+1)
		require.NoError(t, err)
		return items
	}
	edited := func(from map[string]string, name, value string) map[string]string {
		items := maps.Clone(from)
		if items[name] = value; value == "" {
			delete(items, name)
		}
		return items
	}
	newer := signed(r.signer, serverID)
	const unsigned = "it is not signed for this server"
	for _, restart := range []bool{false, true} {
		if restart {
			r.restart()
			assert.True(t, r.answerIn(r.step(nil)).applied, "the stored list")
		}
		for _, c := range []struct {
			items  map[string]string
			reason string
		}{
			{signed(newSigner(t), serverID), unsigned},
			{older, "it is older than the list in use"},
			{edited(older, headItem, strings.Replace(older[headItem], fmt.Sprint(inUse-1), "999", 1)), unsigned},
			{edited(newer, headItem+"_1", ""), "it is incomplete"},
			{signed(r.signer, "its-predecessor"), unsigned},
			{edited(newer, headItem, "2"+newer[headItem][1:]), "its format is unknown"},
			{edited(newer, headItem+"_1", strings.Repeat("A", maxItemSize)), unsigned},
			{edited(newer, headItem, "1 ²³ -1 00"), "it is malformed"},
			{edited(newer, headItem, "1 999 999999999999999 00"), "it is incomplete"},
			{edited(newer, headItem, "1 999 0 ü"), unsigned},
			{edited(newer, headItem, " "), "its format is unknown"},
			{nil, "HTTP Error 503"},
		} {
			said := r.step(c.items)
			assert.Contains(t, r.answerIn(said).complaint, c.reason)
			assert.Equal(t, 1, strings.Count(said, "\n"), said)
			assert.Empty(t, r.step(c.items), "it says so once")
			assert.NotEmpty(t, r.offer("ann", good))
			assert.Empty(t, r.offer("ann", bad))
		}
		assert.Empty(t, r.step(map[string]string{"other": "item"}))
	}
	r.number++
	assert.True(t, r.answerIn(r.step(edited(newer, headItem+"_99", "left over"))).applied)
	assert.NotEmpty(t, r.offer("ann", bad))
}

func TestSessionsStillEndAfterACrash(t *testing.T) {
	r, stolen, other := newRig(t), newKey(t), newKey(t)
	r.apply(accountsOf(guest.Account{Name: "ann", Keys: []sshkeys.Key{stolen, other}}))
	r.write("crash", "")
	without := accountsOf(guest.Account{Name: "ann", Keys: []sshkeys.Key{other}})
	assert.Equal(t, answer{received: true}, r.answerIn(r.step(r.next(without))))
	require.NoError(t, os.Remove(filepath.Join(r.folder, "crash")))
	r.restart()
	assert.Equal(t, []string{"end ann"}, r.apply(without))
	assert.NotEmpty(t, r.offer("ann", other))
	assert.Empty(t, r.apply(without))
}

func TestAnAccountThatCannotBeMadeHoldsUpNobodyAndIsNotConfirmed(t *testing.T) {
	r, keys := newRig(t), []sshkeys.Key{newKey(t)}
	r.apply(accountsOf(guest.Account{Name: "leaver", Keys: keys}))
	r.write("refuse-ann", "")
	items := r.next(accountsOf(guest.Account{Name: "ann", Keys: keys}, guest.Account{Name: "ben", Keys: keys}))
	said := r.step(items) + r.step(items) + r.step(items)
	assert.Equal(t, answer{received: true, failure: "useradd: no ann"}, r.answerIn(said))
	assert.Equal(t, 1, strings.Count(said, "end leaver"))
	assert.Empty(t, r.offer("leaver", keys[0])+r.offer("ann", keys[0]))
	assert.NotEmpty(t, r.offer("ben", keys[0]))

	require.NoError(t, os.Remove(filepath.Join(r.folder, "refuse-ann")))
	assert.True(t, r.answerIn(r.step(items)).applied)
}
