// Package pgp verifies the OpenPGP signatures of checksums files.
package pgp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// Keys are the public keys to trust. Sets of them can be appended to one another.
type Keys []*openpgp.Entity

const exportAgain = "give the output of `gpg --armor --export`, with its line breaks"

var (
	armoredBlock = regexp.MustCompile(`(?s)-----BEGIN PGP [A-Z ]+-----\n.*?\n-----END PGP [A-Z ]+-----`)
	// Text that is pasted into a program often comes with its indentation.
	indentation   = regexp.MustCompile(`(?m)^[ \t]+`)
	trailingSpace = regexp.MustCompile(`(?m)[ \t]+$`)
	keyID         = regexp.MustCompile(`^(0x)?([[:xdigit:]]{4} *){4,16}$`)

	errPrivateKey = errors.New("this is a private key; give the public key, from `gpg --armor --export`")
)

// ReadKeys reads an entry of signingKeys: armored text, or the path of a file with armored or binary keys.
func ReadKeys(ctx context.Context, pathOrText string) (Keys, error) {
	given := strings.TrimSpace(pathOrText)
	switch {
	case strings.Contains(given, "-----") || strings.Contains(given, "\n"):
		return ParseKeys([]byte(given))
	case given == "":
		return nil, errors.New("is empty; give the path of a public key, or its armored text")
	case fetch.IsURL(given):
		return nil, errors.New("is a URL, and whoever can replace an image can often replace a key there too; " +
			"save the key in your project, compare its fingerprint, and give its path")
	}
	data, err := fetch.ReadBytes(ctx, given)
	if err != nil && keyID.MatchString(given) {
		return nil, errors.New("is a key's fingerprint, and no key server is asked; " + exportAgain)
	}
	if err != nil {
		return nil, err
	}
	keys, err := ParseKeys(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", given, err)
	}
	return keys, nil
}

// ParseKeys reads binary keys, or any number of armored blocks. Its errors never quote the data, which may be private.
func ParseKeys(data []byte) (Keys, error) {
	if bytes.Contains(fetch.Text(data), []byte("PRIVATE KEY")) {
		return nil, errPrivateKey
	}
	errInvalid := errors.New("this is not a valid OpenPGP public key; " + exportAgain)
	blocks, err := dearmor(data)
	if err != nil {
		return nil, errInvalid
	}
	var all Keys
	for _, block := range blocks {
		keys, err := openpgp.ReadKeyRing(bytes.NewReader(block))
		if err != nil || len(keys) == 0 {
			return nil, errInvalid
		}
		all = append(all, keys...)
	}
	if slices.ContainsFunc(all, func(key *openpgp.Entity) bool { return key.PrivateKey != nil }) {
		return nil, errPrivateKey
	}
	return all, nil
}

// Fingerprints names the keys as `gpg --list-keys` does.
func (k Keys) Fingerprints() []string {
	var all []string
	for _, key := range k {
		all = append(all, fingerprint(key))
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func fingerprint(key *openpgp.Entity) string { return fmt.Sprintf("%X", key.PrimaryKey.Fingerprint) }

// tidy undoes what editors do to a text, as far as no signature covers it.
func tidy(data []byte) []byte { return trailingSpace.ReplaceAll(fetch.LF(fetch.Text(data)), nil) }

// dearmor returns the packets of each armored block, or else the data as it is.
func dearmor(data []byte) (blocks [][]byte, err error) {
	text := indentation.ReplaceAll(tidy(data), nil)
	for _, armored := range armoredBlock.FindAll(text, -1) {
		block, err := armor.Decode(bytes.NewReader(armored))
		if err != nil {
			return nil, err
		}
		packets, err := io.ReadAll(block.Body)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, packets)
	}
	if len(blocks) < bytes.Count(text, []byte("-----BEGIN PGP")) {
		return nil, io.ErrUnexpectedEOF
	}
	if len(blocks) == 0 {
		return [][]byte{data}, nil
	}
	return blocks, nil
}
