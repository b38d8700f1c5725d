package heat

import (
	"crypto/rand"
	"encoding/hex"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// secrets are generated once and kept in the stack's state.
type secrets struct {
	encryptionKey, serviceUser, domainAdmin input.Value[string]
	// database and broker are absent if the program gives a URL.
	database, broker input.Value[string]
	// isNewKey says that the encryption key was generated here, and has not encrypted anything yet.
	isNewKey input.Value[bool]
}

// forever is a key that never changes.
var forever = input.Of(remember.Key{})

// keep decides a value once. Without one it draws a random text. `--replace` empties a memory, so pass what it holds.
func keep(name string, value input.Value[string]) remember.Decision[string] {
	return remember.Decision[string]{Name: name, Key: forever, Fresh: value.Or(randomHex()), Random: !value.Set}
}

func (p *plan) planSecrets(c *component.Context) {
	password := func(name string, key input.Value[remember.Key]) input.Value[string] {
		// The suffix satisfies password policies that require every class of character.
		fresh := secret(input.Of(rand.Text() + "-a1"))
		return remember.Once(c, remember.Decision[string]{Name: name + "-password", Key: key, Fresh: fresh, Random: true})
	}
	generation := input.Derive(remember.Key{"generation": p.PasswordGeneration.V}, p.PasswordGeneration)
	p.planEncryptionKey(c)
	p.secrets.serviceUser = password("user", generation)
	p.secrets.domainAdmin = password("domain-admin", generation)
	if p.Mariadb != nil {
		p.secrets.database = password("database", forever)
	}
	if p.Rabbitmq != nil {
		p.secrets.broker = password("broker", forever)
	}
}

// planEncryptionKey lets the key change freely until a migration has accepted it.
func (p *plan) planEncryptionKey(c *component.Context) {
	given, saved, inUse := p.EncryptionKey, input.NonZero(p.deployed.encryptionKey), p.deployed.isMigrated
	offered := given
	if !given.Set && inUse {
		offered = saved
	}
	if !offered.Set {
		offered = p.retainedKey(c)
	}
	p.secrets.isNewKey = input.Derive(!offered.Set, input.Meta{Unknown: offered.Unknown})
	renew := p.ReplaceEncryptionKey || !inUse && offered.Set
	if given.Known() && inUse && saved.Set && given.V != saved.V && !renew {
		c.Problems.Addf(given.Path, "differs from the key in use, so Heat could no longer decrypt its stacks' credentials; "+
			"remove it to keep the current key, or set `replaceEncryptionKey` to accept that")
	}
	decision := keep("encryption-key", secret(offered))
	decision.Renew = renew
	p.secrets.encryptionKey = remember.Once(c, decision)
}

// retainedKey returns the key that an earlier Heat of this name has left in the namespace, if there is one.
func (p *plan) retainedKey(c *component.Context) input.Value[string] {
	if c.Problems.Len() > 0 || p.connection.Kubeconfig.Unknown || !p.Namespace.Known() {
		return input.Unknown[string]()
	}
	ctx, cancel := kube.LookContext(c)
	defer cancel()
	var key string
	client, err := p.connection.Client()
	if err == nil {
		key, err = readEntry(ctx, client, secretRef(p.Namespace.V, p.objectName(keyRole)), keyEntry)
	}
	if err != nil && c.DryRun() {
		return input.Unknown[string]() // planCluster has warned
	}
	c.Problems.Add("", err)
	if !keyPattern.MatchString(key) {
		return input.Value[string]{}
	}
	c.Problems.Secrets.Add(key)
	return input.Of(key)
}

func secret(value input.Value[string]) input.Value[string] {
	value.Secret = true
	return value
}

// randomHex returns 32 characters.
func randomHex() string {
	var bytes [16]byte
	rand.Read(bytes[:])
	return hex.EncodeToString(bytes[:])
}
