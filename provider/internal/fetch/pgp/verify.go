package pgp

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// Signed is a file whose signature is good.
type Signed struct {
	// Text is what the signature covers. Nothing else in the file counts.
	Text []byte
	// Signer is the fingerprint of the primary key.
	Signer string
	Made   time.Time
	// File and Signature are the bytes as they were read.
	File, Signature []byte
}

// ErrUntrusted is in every error that is about a signature, as opposed to a file that could not be read.
var ErrUntrusted = errors.New("the signature is not accepted")

func untrusted(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUntrusted, fmt.Sprintf(format, args...))
}

// Read reads a file and its detached signature, and verifies them. Without a signatureLocation, the file must be
// clear-signed. Errors name the location, without credentials.
func (k Keys) Read(ctx context.Context, location, signatureLocation string) (Signed, error) {
	file, err := fetch.ReadBytes(ctx, location)
	if err != nil {
		return Signed{}, err
	}
	var signed Signed
	if signatureLocation == "" {
		signed, err = k.VerifyClearSigned(file, time.Now())
	} else {
		var signature []byte
		signature, err = fetch.ReadBytes(ctx, signatureLocation)
		if err != nil {
			return Signed{}, fmt.Errorf("the signature is missing: %w", err)
		}
		signed, err = k.VerifyDetached(file, signature, time.Now())
	}
	if err != nil {
		return Signed{}, fmt.Errorf("%s: %w", fetch.Redact(location), err)
	}
	return signed, nil
}

// VerifyDetached checks an armored or binary signature of all of file.
func (k Keys) VerifyDetached(file, signature []byte, now time.Time) (Signed, error) {
	if block, _ := clearsign.Decode(tidy(signature)); block != nil {
		return Signed{}, untrusted("signatureUrl leads to a clear-signed file; give that as checksumsUrl, with no signatureUrl")
	}
	blocks, _ := dearmor(signature) // verify reports that there is no signature
	signed, err := k.verify(file, slices.Concat(blocks...), now)
	if err == nil {
		signed.Text, signed.File, signed.Signature = file, file, signature
	}
	return signed, err
}

// VerifyClearSigned checks the first clear-signed message in file.
func (k Keys) VerifyClearSigned(file []byte, now time.Time) (Signed, error) {
	block, _ := clearsign.Decode(tidy(file))
	if block == nil {
		return Signed{}, untrusted("the file is not clear-signed; if its signature is a separate file, give that as signatureUrl")
	}
	packets, _ := io.ReadAll(block.ArmoredSignature.Body) // likewise
	signed, err := k.verify(block.Bytes, packets, now)
	if err == nil {
		signed.Text, signed.File = block.Plaintext, file
	}
	return signed, err
}

// maxSignatures bounds the work that a file can cause. Publishers sign with two keys while they change them.
const maxSignatures = 16

// verify needs one good signature by one of the keys.
func (k Keys) verify(text, packets []byte, now time.Time) (Signed, error) {
	var issuers []string
	var refusal error
	reader := packet.NewOpaqueReader(bytes.NewReader(packets))
	for range maxSignatures {
		next, err := reader.Next()
		if err != nil {
			break
		}
		parsed, _ := next.Parse()
		signature, isSignature := parsed.(*packet.Signature)
		if !isSignature || signature.IssuerKeyId == nil {
			continue
		}
		issuers = append(issuers, cmp.Or(fmt.Sprintf("%X", signature.IssuerFingerprint), fmt.Sprintf("%016X", *signature.IssuerKeyId)))
		var alone bytes.Buffer
		_ = next.Serialize(&alone) // a buffer does not fail
		signer, err := k.signerOf(text, alone.Bytes(), now)
		if signer != "" {
			return Signed{Signer: signer, Made: signature.CreationTime}, nil
		}
		refusal = cmp.Or(refusal, err)
	}
	switch {
	case refusal != nil:
		return Signed{}, refusal
	case issuers == nil:
		return Signed{}, untrusted("it is damaged, or is no OpenPGP signature; check its URL")
	}
	return Signed{}, untrusted("it was made by the key %s, and only %s is trusted. If the publisher has announced a new key, "+
		"give that in signingKeys", strings.Join(issuers, " and "), strings.Join(k.Fingerprints(), " or "))
}

// signerOf checks one signature. It returns nothing at all for a foreign one. Among several copies of a key, one with
// a later expiry makes the key valid, and one with a revocation makes it invalid.
func (k Keys) signerOf(text, signature []byte, now time.Time) (signer string, refusal error) {
	config := &packet.Config{Time: func() time.Time { return now }}
	for _, key := range k {
		made, _, err := openpgp.VerifyDetachedSignature(openpgp.EntityList{key}, bytes.NewReader(text), bytes.NewReader(signature), config)
		name := fingerprint(key)
		switch {
		case errors.Is(err, pgperrors.ErrUnknownIssuer):
		case errors.Is(err, pgperrors.ErrKeyRevoked):
			return "", untrusted("the key %s, or its subkey, is revoked; give the publisher's new key in signingKeys", name)
		case errors.Is(err, pgperrors.ErrKeyExpired):
			refusal = untrusted("the key %s, or its subkey, has expired; give the publisher's current copy of it in signingKeys", name)
		case errors.Is(err, pgperrors.ErrSignatureExpired):
			refusal = untrusted("it has expired, or is dated in the future; check this machine's clock, and that the mirror is current")
		case err != nil:
			refusal = untrusted("it does not match the file, so one of the two was altered, or the mirror is in the middle of an update")
		case slices.Contains([]crypto.Hash{crypto.MD5, crypto.SHA1, crypto.RIPEMD160}, made.Hash):
			refusal = untrusted("it uses %s, which can be forged; ask the publisher to sign with SHA-256", made.Hash)
		default:
			signer = name
		}
	}
	if signer == "" {
		return "", refusal
	}
	// A copy from before the subkey existed does not know the signature, but may hold the primary key's revocation.
	for _, key := range k {
		if fingerprint(key) == signer && key.Revoked(now) {
			return "", untrusted("the key %s is revoked; give the publisher's new key in signingKeys", signer)
		}
	}
	return signer, nil
}
