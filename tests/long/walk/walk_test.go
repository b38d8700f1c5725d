// Package walk takes hundreds of random steps. To repeat one walk: go test ./tests/long/walk -run 'Walks/seed_3$' -v
package walk

import (
	"fmt"
	"testing"

	"github.com/openstackx/pulumi-openstackx/tests/support/walk"
)

func TestRandomWalks(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if seed%3 == 0 {
				walk.Run(t, seed, 6, walk.WithNightly) // a boot test and a copy make each step longer
			} else {
				walk.Run(t, seed, 20)
			}
		})
	}
}
