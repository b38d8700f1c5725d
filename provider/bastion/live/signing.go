package live

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"fmt"
)

// A SigningKey is a private ECDSA P-256 key, in hex. The guest checks signatures with openssl, which cloud-init brings
// along: the ssh-keygen of Red Hat 8 is too old for that.
type SigningKey string

// NewSigningKey makes a random key.
func NewSigningKey() (SigningKey, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", fmt.Errorf("generating the key that signs the accounts: %w", err)
	}
	raw, err := private.Bytes()
	return SigningKey(hex.EncodeToString(raw)), err
}

func (k SigningKey) parse() (*ecdsa.PrivateKey, error) {
	raw, _ := hex.DecodeString(string(k)) // a damaged key has the wrong length
	return ecdsa.ParseRawPrivateKey(elliptic.P256(), raw)
}

func (k SigningKey) sign(text string) ([]byte, error) {
	private, err := k.parse()
	if err != nil {
		return nil, fmt.Errorf("the stack's key for signing the accounts is damaged; change `hostKeyGeneration`: %w", err)
	}
	digest := sha256.Sum256([]byte(text))
	return ecdsa.SignASN1(rand.Reader, private, digest[:])
}

// public returns the public key as PEM, or "" for the key of a preview that does not know it.
func (k SigningKey) public() string {
	private, err := k.parse()
	if err != nil {
		return ""
	}
	encoded, _ := x509.MarshalPKIXPublicKey(private.Public()) // it supports the curve
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: encoded}))
}

// guestSecret lets the guest prove that a confirmation is its own. It cannot sign a list.
func (k SigningKey) guestSecret() string { return mac(string(k), "guest") }

// proof is what the guest prints once it has applied a list.
func (k SigningKey) proof(serverID string, number int) string {
	return mac(k.guestSecret(), fmt.Sprint(serverID, " ", number))[:16]
}

func mac(secret, text string) string {
	hash := hmac.New(sha256.New, []byte(secret))
	hash.Write([]byte(text))
	return hex.EncodeToString(hash.Sum(nil))
}
