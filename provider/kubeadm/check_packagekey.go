package kubeadm

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/pgp"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
)

var (
	publicKeyBlock = regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----\n.*?\n-----END PGP PUBLIC KEY BLOCK-----`)
	// Text that is pasted into a program often comes with its indentation.
	indentation = regexp.MustCompile(`(?m)^[ \t]+|[ \t]+$`)
)

// checkPackageKey does not download a URL: a mirror may be reachable from the nodes alone.
func (c *config) checkPackageKey(problems *problem.List) {
	key := &c.PackageKey
	if key.Set && c.PreparedImage.V {
		problems.Addf(key.Path, "`preparedImage` is true, so no packages are installed; remove one of the two")
	}
	if !key.Known() {
		return
	}
	if fetch.IsURL(key.V) {
		checkURL(key, problems)
		return
	}
	key.V = indentation.ReplaceAllString(cloudinit.Normalise(key.V), "") + "\n"
	keys, err := parsePublicKeys(key.V)
	problems.Add(key.Path, err)
	canSign := func(key *openpgp.Entity) bool {
		_, found := key.SigningKey(time.Now())
		return found
	}
	// Only a warning, because an update that adds no node does not need the key.
	if err == nil && !slices.ContainsFunc(keys, canSign) {
		c.warnings = append(c.warnings, key.Path+": the key has expired, is revoked or cannot sign, "+
			"so new nodes will fail to install packages; give the repository's current key")
	}
}

// parsePublicKeys takes nothing but armored blocks, because the text goes to the nodes as it is.
func parsePublicKeys(text string) (pgp.Keys, error) {
	if !strings.Contains(text, "PRIVATE KEY") && strings.TrimSpace(publicKeyBlock.ReplaceAllString(text, "")) != "" {
		return nil, errors.New("give a URL that starts with https://, or only the output of `gpg --armor --export` " +
			"with its line breaks, from the line BEGIN PGP PUBLIC KEY BLOCK to the line END PGP PUBLIC KEY BLOCK")
	}
	return pgp.ParseKeys([]byte(text))
}
