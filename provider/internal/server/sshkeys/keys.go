// Package sshkeys reads public keys from text, files and GitHub, and makes host keys.
// No error of this package quotes a key's text, which may be a private key given by mistake.
package sshkeys

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// MaxKeys is the most keys that one string, file or GitHub user may give. Nova's limit on user data is far lower.
const MaxKeys = 2000

const minRSABits = 1024 // what sshd accepts

// A Key is a line of authorized_keys in one spelling: its options, if any, its type and its data, without the comment.
type Key string

// Bare returns the key without its options.
func (k Key) Bare() Key {
	words := strings.Split(string(k), " ")
	return Key(strings.Join(words[max(0, len(words)-2):], " "))
}

// With returns the key with one more option.
func (k Key) With(option string) Key {
	if k == k.Bare() {
		return Key(option) + " " + k
	}
	return Key(option) + "," + k
}

// Type returns the algorithm, such as ssh-ed25519.
func (k Key) Type() string {
	name, _, _ := strings.Cut(string(k.Bare()), " ")
	return name
}

// Merge returns the keys of all lists, sorted and without duplicates. A key without options covers its restricted copies.
func Merge(lists ...[]Key) []Key {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
	return slices.DeleteFunc(slices.Clone(all), func(key Key) bool {
		_, bareToo := slices.BinarySearch(all, key.Bare())
		return bareToo && key != key.Bare()
	})
}

// Strings returns the keys as lines.
func Strings(keys []Key) []string {
	lines := make([]string, len(keys))
	for i, key := range keys {
		lines[i] = string(key)
	}
	return lines
}

var (
	// ErrPrivate refuses a private key.
	ErrPrivate = errors.New("this is a private key; give the public one, usually the file of the same name with .pub")
	// ErrNoKey refuses text that has only comments and blank lines.
	ErrNoKey = errors.New("no public key was found; give one like \"ssh-ed25519 AAAAC3Nz... comment\"")

	privateHeader = regexp.MustCompile(`BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-|b3BlbnNzaC1rZXktdjE`)
	keyInComment  = regexp.MustCompile(`(ssh-|ecdsa-)\S+\s+AAAA`)
)

// IsPrivate tells whether text holds a private key, and so must not be shown.
func IsPrivate(text string) bool { return privateHeader.MatchString(text) }

// Parse reads text in the format of authorized_keys, with RFC 4716 blocks too, as PuTTY saves them.
// A line that sshd would skip is an error: it would lock somebody out.
func Parse(data []byte) ([]Key, error) {
	text := fetch.LF(string(fetch.Text(data)))
	if IsPrivate(text) {
		return nil, ErrPrivate
	}
	var keys []Key
	var block *rfc4716Block
	number := 0
	for line := range strings.Lines(text) {
		number++
		// Files that were joined have byte-order marks in the middle.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		switch {
		case block != nil && line == rfc4716End:
			line, block = block.line(), nil
		case block != nil:
			block.add(line)
			continue
		case line == rfc4716Begin:
			block = &rfc4716Block{}
			continue
		case line == "" || line[0] == '#':
			continue
		}
		key, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", number, err)
		}
		keys = append(keys, key)
		if len(keys) > MaxKeys {
			return nil, fmt.Errorf("there are more than %d keys", MaxKeys)
		}
	}
	if block != nil {
		return nil, fmt.Errorf("the key is incomplete: the line %q is missing", rfc4716End)
	}
	if len(keys) == 0 {
		return nil, ErrNoKey
	}
	return Merge(keys), nil
}

// parseLine's errors continue a sentence that begins with the line's number.
func parseLine(line string) (Key, error) {
	public, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case err != nil && strings.Contains(line, "BEGIN") && strings.Contains(line, "PUBLIC KEY"):
		return "", errors.New("starts a PEM key; convert it with `ssh-keygen -i -m PKCS8 -f FILE`")
	case err != nil && strings.HasSuffix(line, ".pub") && !strings.Contains(line, " "):
		return "", errors.New("is a file name, not a key; files go in sshPublicKeyFiles")
	case err != nil:
		return "", errors.New(`is not a complete public key; one looks like "ssh-ed25519 AAAAC3Nz... comment", on a single line`)
	case keyInComment.MatchString(comment):
		return "", errors.New("has two keys; put each on a line of its own")
	}
	if err := checkUsable(public); err != nil {
		return "", err
	}
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	if len(options) == 0 {
		return Key(key), nil
	}
	if slices.ContainsFunc(options, func(option string) bool { return !isOption(option) }) {
		return "", errors.New("has something before the key that is not an option of authorized_keys; see sshd(8)")
	}
	return Key(strings.Join(options, ",") + " " + key), nil
}

func checkUsable(public ssh.PublicKey) error {
	if _, isCertificate := public.(*ssh.Certificate); isCertificate {
		return errors.New("is a certificate; give its CA's public key, with the option cert-authority")
	}
	if public.Type() == "ssh-dss" {
		return errors.New("is a DSA key, which OpenSSH no longer accepts; generate another with `ssh-keygen -t ed25519`")
	}
	if inner, ok := public.(ssh.CryptoPublicKey); ok {
		if key, ok := inner.CryptoPublicKey().(*rsa.PublicKey); ok && key.N.BitLen() < minRSABits {
			return fmt.Errorf("is an RSA key of %d bits, which OpenSSH refuses; generate another with `ssh-keygen -t ed25519`",
				key.N.BitLen())
		}
	}
	return nil
}

// The options of sshd(8).
var option = regexp.MustCompile(`(?i)^(restrict|cert-authority` +
	`|(no-)?((agent|port|x11)-forwarding|pty|user-rc|(touch|verify)-required)` +
	`|(command|environment|expiry-time|from|permitlisten|permitopen|principals|tunnel)="(\\"|[^"])*")$`)

func isOption(text string) bool {
	return option.MatchString(text) && utf8.ValidString(text) && !strings.ContainsFunc(text, breaksLine)
}

// cloud-init splits authorized_keys at every character that Python takes for a line's end.
func breaksLine(r rune) bool { return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) }
