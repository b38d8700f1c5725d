package fetch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretsAndThePathsOfSecretURLsAreConcealed(t *testing.T) {
	var secrets Secrets
	for _, secret := range []string{
		" https://me:pw@store.example/p/t0ken%3Done/a.img?sig=1", "https://mirror.example/t0k/", "https://store.example/t0kenasname",
		"https://bare.example/", "just/a/password", "two\nlines \"quoted\"", "v1",
	} {
		secrets.Add(secret)
	}
	for message, want := range map[string]string{
		"cannot read https://store.example/p/t0ken%3Done/a.img: 404": "cannot read https://store.example/[secret]: 404",
		"it redirects to http://cdn.example/p/t0ken%3Done/a.img":     "it redirects to http://cdn.example/p/[secret]/a.img",
		"open /srv/mirror/p/t0ken=one/a.img":                         "open /srv/mirror/p/[secret]/a.img",
		"https://mirror.example/t0k/pub/b.img":                       "https://mirror.example/[secret]/pub/b.img",
		`no digest for "t0kenasname"`:                                `no digest for "[secret]"`,
		"https://bare.example/p/a.img, just/a/password":              "https://bare.example/p/a.img, [secret]",
		`"two\nlines \"quoted\"" is not valid in v1`:                 `"[secret]" is not valid in v1`,
	} {
		assert.Equal(t, want, secrets.Conceal(message))
	}
}

func TestWhereAURLHasItsCredential(t *testing.T) {
	for _, test := range []struct {
		location                           string
		secret, credentials, inPath, token bool
	}{
		{location: "https://h/a"},
		{location: "me@home/a.img", secret: true},
		{location: "https://h/a", secret: true, inPath: true, token: true},
		{location: "https://me:pw@h/a", secret: true, credentials: true},
		{location: "https://me:p/w@h/a", credentials: true},
		{location: "https://h/a?sig=1", credentials: true, token: true},
	} {
		assert.Equal(t, test.credentials, HasCredentials(test.location), test)
		assert.Equal(t, test.inPath, HasTokenInPath(test.location, test.secret), test)
		assert.Equal(t, test.token, HasToken(test.location, test.secret), test)
	}
}

func TestAShortSecretIsConcealedAsAWholeWord(t *testing.T) {
	var secrets Secrets
	for _, word := range []string{"v1", "a.b", "secret", ""} {
		secrets.AddWord(word)
	}
	assert.Equal(t, `[secret] [secret],"[secret]" v12 av1 a-b [secret]`, secrets.Conceal(`v1 v1,"a.b" v12 av1 a-b secret`))
}
