package bastion

import "fmt"

// checkTakeover stops a move at a server that is not ready. A run that went on would delete the old one.
func (b *builder) checkTakeover(h *host) error {
	if b.move.server.From == "" || b.wasDeployed() || h.failure == "" {
		return nil
	}
	stays := fmt.Sprintf("The server %q stays, with its address", b.move.server.From.Name())
	if h.failure == errNotCreated {
		return fmt.Errorf("the new server could not be created. %s", stays)
	}
	b.c.Problems.Addf("movedFrom", "the new server %s is not ready: %s. %s. Fix the cause in `userData` or `image`, "+
		"or change `generation` for another try. %s", h.id, h.failure, stays, b.quoteConsole(h.id))
	return b.c.Problems.Err()
}
