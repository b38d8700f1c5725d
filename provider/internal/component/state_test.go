package component

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/stretchr/testify/assert"
)

func TestAComponentFindsItsOwnChildren(t *testing.T) {
	const in = "urn:pulumi:s::p::"
	saved := map[urn.URN]int{
		in + "x:i:C::a": 0, in + "x:i:C$x:i:R::a-one": 1,
		in + "x:i:C::a-b": 0, in + "x:i:C$x:i:R::a-b-one": 2,
		in + "y:i:P$x:i:C::a": 0, in + "y:i:P$x:i:C$x:i:R::a-two": 3,
		in + "x:i:R::a-three": 4,
	}
	assert.Equal(t, map[ChildKey]int{{"x:i:R", "a-one"}: 1}, childrenOf(saved, "a", []urn.URN{in + "x:i:C::a"}))
	assert.Equal(t, map[ChildKey]int{{"x:i:R", "a-two"}: 3}, childrenOf(saved, "a", []urn.URN{in + "y:i:P$x:i:C::a"}))
	assert.Equal(t, map[ChildKey]int{{"x:i:R", "new-one"}: 2}, childrenOf(saved, "new", []urn.URN{in + "x:i:C::new", in + "x:i:C::a-b"}))
}
