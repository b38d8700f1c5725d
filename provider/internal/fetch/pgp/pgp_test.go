package pgp

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// GnuPG made the fixtures: see testdata/generate.sh.
var now = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

func fixture(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

func keys(t *testing.T, names string) (all Keys) {
	for name := range strings.FieldsSeq(names) {
		some, err := ReadKeys(t.Context(), "testdata/"+name)
		require.NoError(t, err)
		all = append(all, some...)
	}
	return all
}

func crlf(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }

func TestDetachedSignatures(t *testing.T) {
	sums := fixture(t, "SUMS")
	for _, c := range []struct{ keys, signature, refusal string }{
		{"rsa.key", "rsa.asc", ""},
		{"rsa.key", "binary.sig", ""},
		{"rsa.key", "text.asc", ""},
		{"keyring.gpg", "other.asc", ""},
		{"subkey.key", "subkey.asc", ""},
		{"rsa.key", "both.asc", ""},
		{"other.key", "both.asc", ""},
		{"revoked.key", "revoked.asc", ""},
		{"expiring.key expiring-after.key", "expiring.asc", ""},
		{"expiring-after.key expiring.key", "expiring.asc", ""},

		{"rsa.key", "other.asc", "made by the key " + keys(t, "other.key").Fingerprints()[0]},
		{"", "rsa.asc", "made by the key"},
		{"revoked-after.key", "revoked.asc", "is revoked"},
		{"revoked.key revoked-after.key", "revoked.asc", "is revoked"},
		{"revoked-after.key revoked.key", "revoked.asc", "is revoked"},
		{"subkey.key subkey-after.key", "subkey.asc", "is revoked"},
		{"expiring.key", "expiring.asc", "has expired; give the publisher's current copy"},
		{"rsa.key", "short-lived.asc", "it has expired"},
		{"rsa.key", "sha1.asc", "it uses SHA-1"},
		{"rsa.key", "clear.asc", "give that as checksumsUrl"},
		{"rsa.key", "SUMS", "no OpenPGP signature"},
	} {
		trusted := keys(t, c.keys)
		signed, err := trusted.VerifyDetached(sums, fixture(t, c.signature), now)
		if c.refusal != "" {
			assert.ErrorIs(t, err, ErrUntrusted, c)
			assert.ErrorContains(t, err, c.refusal, c)
			assert.Zero(t, signed, c)
			continue
		}
		require.NoError(t, err, c)
		assert.Equal(t, sums, signed.Text)
		assert.Contains(t, trusted.Fingerprints(), signed.Signer)
		assert.Equal(t, "2024-06-01", signed.Made.UTC().Format(time.DateOnly))

		_, err = trusted.VerifyDetached(append(sums[:len(sums):len(sums)], 'x'), fixture(t, c.signature), now)
		assert.ErrorContains(t, err, "does not match the file", c)
	}
}

func TestAKeysOwnSignaturesSignNoFile(t *testing.T) {
	_, err := keys(t, "rsa.key").VerifyDetached(fixture(t, "SUMS"), fixture(t, "rsa.key"), now)
	assert.ErrorIs(t, err, ErrUntrusted)
}

func TestADamagedSignatureNeverVouchesForAnotherText(t *testing.T) {
	trusted, signature := keys(t, "rsa.key"), fixture(t, "binary.sig")
	for i := range signature {
		flipped := slices.Clone(signature)
		flipped[i] ^= 0x41
		_, err := trusted.VerifyDetached([]byte("other"), flipped, now)
		require.ErrorIs(t, err, ErrUntrusted)
		_, err = trusted.VerifyDetached(fixture(t, "SUMS"), signature[:i], now)
		require.ErrorIs(t, err, ErrUntrusted)
	}
}

func TestOnlyTheSignedTextCounts(t *testing.T) {
	trusted, message, sums := keys(t, "rsa.key"), fixture(t, "clear.asc"), fixture(t, "SUMS")
	added := []byte(strings.Repeat("f", 128) + " *disk.img\n")
	for _, file := range [][]byte{
		message, crlf(message), bytes.ReplaceAll(message, []byte("\n"), []byte(" \r")), slices.Concat([]byte("\ufeff"), message),
		slices.Concat(added, message, added),
	} {
		signed, err := trusted.VerifyClearSigned(file, now)
		require.NoError(t, err)
		assert.Equal(t, strings.TrimSpace(string(sums)), string(signed.Text))
	}
	for refusal, file := range map[string][]byte{
		"does not match the file":   bytes.Replace(message, []byte("1 *disk"), []byte("2 *disk"), 1),
		"the file is not clear-sig": sums,
		"is not clear-signed":       bytes.Replace(message, []byte("Hash:"), slices.Concat([]byte("Note: "), added, []byte("Hash:")), 1),
	} {
		_, err := trusted.VerifyClearSigned(file, now)
		assert.ErrorContains(t, err, refusal)
	}
	_, err := keys(t, "other.key").VerifyClearSigned(message, now)
	assert.ErrorContains(t, err, "made by the key")
}

func TestRead(t *testing.T) {
	trusted := keys(t, "rsa.key")
	for location, signature := range map[string]string{"testdata/SUMS": "testdata/rsa.asc", "testdata/clear.asc": ""} {
		signed, err := trusted.Read(t.Context(), location, signature)
		require.NoError(t, err)
		assert.Contains(t, string(signed.Text), "disk.img")
	}
	_, err := trusted.Read(t.Context(), "testdata/SUMS", "testdata/absent")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "the signature is missing")
	_, err = trusted.Read(t.Context(), "testdata/SUMS", "testdata/other.asc")
	assert.ErrorContains(t, err, "testdata/SUMS: the signature is not accepted")
}

func TestKeysAndSignaturesAsPeopleSaveThem(t *testing.T) {
	for _, save := range []func([]byte) []byte{
		crlf,
		bytes.TrimSpace,
		func(text []byte) []byte { return slices.Concat([]byte("\ufeffOur key:\n"), text, []byte("Thanks\n")) },
		func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte(" \n    ")) },
		func(text []byte) []byte {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf(text))
			return wide
		},
	} {
		trusted, err := ParseKeys(save(slices.Concat(fixture(t, "other.key"), fixture(t, "rsa.key"))))
		require.NoError(t, err)
		assert.Equal(t, keys(t, "keyring.gpg").Fingerprints(), trusted.Fingerprints())
		_, err = trusted.VerifyDetached(fixture(t, "SUMS"), save(slices.Concat(fixture(t, "subkey.asc"), fixture(t, "rsa.asc"))), now)
		assert.NoError(t, err)
	}
}

func TestWhatIsNoPublicKey(t *testing.T) {
	key := string(fixture(t, "rsa.key"))
	for given, want := range map[string]string{
		" ":                                "is empty",
		"https://example.org/key.asc":      "save the key in your project",
		strings.Repeat("A1B2 ", 10):        "fingerprint",
		"testdata/absent":                  "cannot read testdata/absent",
		"testdata/SUMS":                    "testdata/SUMS: this is not a valid OpenPGP public key",
		"testdata/rsa.asc":                 "not a valid OpenPGP public key",
		strings.ReplaceAll(key, "\n", " "): "with its line breaks",
		key + key[:len(key)/2]:             "not a valid OpenPGP public key",
		strings.ReplaceAll(key, "PUBLIC", "PRIVATE"): "this is a private key",
	} {
		_, err := ReadKeys(t.Context(), given)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), key[50:70])
	}

	private, err := openpgp.NewEntity("private", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(t, err)
	var binary bytes.Buffer
	require.NoError(t, private.SerializePrivate(&binary, nil))
	_, err = ParseKeys(binary.Bytes())
	assert.ErrorIs(t, err, errPrivateKey)
}
