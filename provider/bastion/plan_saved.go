package bastion

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// A slot ends the names of a port, its server and their checks. With createBeforeDelete, servers alternate between two.
type slot string

const firstSlot, secondSlot slot = "", "-b"

func (s slot) other() slot {
	if s == firstSlot {
		return secondSlot
	}
	return firstSlot
}

func (s slot) name(child string) string { return child + string(s) }

// saved has the children's outputs as the last run left them, by what follows the component's name in theirs.
type saved map[string]savedOutputs

type savedOutputs struct {
	ID           any `pulumi:"id"`
	PortID       any `pulumi:"portId"`
	Address      any `pulumi:"address"`
	AllFixedIPs  any `pulumi:"allFixedIps"`
	Cidr         any `pulumi:"cidr"`
	UserData     any `pulumi:"userData"`
	Key          any `pulumi:"key"`
	Value        any `pulumi:"value"`
	EarlierKey   any `pulumi:"earlierKey"`
	EarlierValue any `pulumi:"earlierValue"`
	People       any `pulumi:"people"`
	Authorities  any `pulumi:"authorities"`
}

func asText(output any) string { text, _ := output.(string); return text }

func readSaved(c *component.Context) saved {
	children, err := component.SavedChildren[savedOutputs](c)
	c.Problems.Add("", err)
	byName := saved{}
	for child, outputs := range children {
		byName[strings.TrimPrefix(child.Name, c.Name+"-")] = outputs
	}
	return byName
}

func (s saved) id(child string) string { return asText(s[child].ID) }

// serving returns the slot that has the bastion's address.
func (s saved) serving() slot {
	second := s.id(secondSlot.name("port"))
	if second != "" && (s.id("port") == "" || s["floating-ip-association"].PortID == second) {
		return secondSlot
	}
	return firstSlot
}

// isUserData compares a server's output with a text. The stock provider's state has a digest of it.
func isUserData(output, text string) bool {
	return output == text || output == fmt.Sprintf("%x", sha1.Sum([]byte(text)))
}

// userData returns the text behind a server's output, and the administrator's name in it. The memory has the
// earlier one too, until the server that was built from it has gone.
func (s saved) userData(output string) (text, administrator string) {
	memory := s["user-data"]
	for _, decided := range [][2]any{{memory.Key, memory.Value}, {memory.EarlierKey, memory.EarlierValue}} {
		var key struct{ User string }
		if json.Unmarshal([]byte(asText(decided[1])), &text) == nil && isUserData(output, text) {
			_ = json.Unmarshal([]byte(asText(decided[0])), &key) // the value has a key
			return text, key.User
		}
	}
	return "", ""
}
