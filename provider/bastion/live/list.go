// Package live changes who has access to a running bastion. The provider puts a signed list into the server's
// metadata, and an agent on the guest applies it and confirms that on its console.
package live

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// A list is the metadata item headItem, "FORMAT NUMBER PARTS SIGNATURE", and the items headItem_0 and so on, which
// hold the accounts as JSON, compressed and in base64. The signature also covers the server's ID.
//
// A guest keeps the agent that it started with, so a release must go on writing what earlier agents read.
const (
	headItem    = "openstackx_access"
	format      = 1
	maxItemSize = 255 // Nova's limit
)

// An entry is one account in a list.
type entry struct {
	Name       string   `json:"name"`
	Sudo       bool     `json:"sudo,omitempty"`
	PermitOpen []string `json:"permitOpen,omitempty"`
	DisabledOn string   `json:"disabledOn,omitempty"`
	Keys       []key    `json:"keys"`
}

// A key is only a fingerprint, since sshd shows the agent the key that a client offers. It never shows a certificate
// authority's, so that is whole.
type key struct {
	Fingerprint string `json:"fingerprint"`
	Options     string `json:"options,omitempty"`
	Authority   string `json:"authority,omitempty"`
}

var quoted = regexp.MustCompile(`"(\\"|[^"])*"`)

func optionsOf(line sshkeys.Key) string {
	return strings.TrimSpace(strings.TrimSuffix(string(line), string(line.Bare())))
}

// HasOption tells whether a line of authorized_keys has the option.
func HasOption(line sshkeys.Key, name string) bool {
	names := strings.ReplaceAll(quoted.ReplaceAllString(optionsOf(line), ""), "=", "")
	return slices.Contains(strings.Split(strings.ToLower(names), ","), name)
}

func (r Roster) entry(label string) entry {
	account := r.account(label)
	for _, authority := range r.Authorities {
		account.Keys = append(account.Keys, sshkeys.Key(authority).With(`cert-authority,principals="`+account.Name+`"`))
	}
	e := entry{Name: account.Name, Sudo: account.Sudo, PermitOpen: account.PermitOpen, DisabledOn: account.DisabledOn(), Keys: []key{}}
	for _, line := range account.Keys {
		k := key{Fingerprint: line.Bare().Fingerprint(), Options: optionsOf(line)}
		if HasOption(line, "cert-authority") {
			k.Authority = string(line.Bare())
		}
		e.Keys = append(e.Keys, k)
	}
	return e
}

func (r Roster) body() string {
	entries := []entry{}
	for _, label := range r.labels() {
		entries = append(entries, r.entry(label))
	}
	var packed bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&packed, zlib.BestCompression) // the level is valid, and a buffer takes every write
	_ = json.NewEncoder(writer).Encode(entries)
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// ItemCount returns how many metadata items the accounts take.
func (r Roster) ItemCount() int { return 1 + (len(r.body())+maxItemSize-1)/maxItemSize }

// items returns the metadata of a list.
func (r Roster) items(signer SigningKey, serverID string, number int) (map[string]string, error) {
	body, items := r.body(), map[string]string{}
	for part := range slices.Chunk([]byte(body), maxItemSize) {
		items[fmt.Sprint(headItem, "_", len(items))] = string(part)
	}
	signature, err := signer.sign(fmt.Sprintf("%s %d %s %d %s", headItem, format, serverID, number, body))
	items[headItem] = fmt.Sprintf("%d %d %d %x", format, number, len(items), signature)
	return items, err
}

func isItem(name string) bool { return strings.HasPrefix(name, headItem) }

func itemsIn(metadata map[string]string) map[string]string {
	items := maps.Clone(metadata)
	maps.DeleteFunc(items, func(name, _ string) bool { return !isItem(name) })
	return items
}

// CountItems returns how many items of a server's metadata the next list replaces.
func CountItems(metadata map[string]string) int { return len(itemsIn(metadata)) }
