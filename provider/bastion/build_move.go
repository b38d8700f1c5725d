package bastion

import "fmt"

// checkTakeover stops a move at a server that is not known to be ready. A run that went on would delete the old one.
func (b *builder) checkTakeover(h *host) error {
	if b.move.server.From == "" || b.wasDeployed() {
		return nil
	}
	stays := fmt.Sprintf("The server %q stays, with its address", b.move.server.From.Name())
	switch {
	case h.failure == errNotCreated:
		return fmt.Errorf("the new server could not be created. %s", stays)
	case h.failure != "":
		b.refuseMove("the new server %s is not ready: %s. %s. Fix the cause in `userData` or `image`, "+
			"or change `generation` for another try. %s", h.id, h.failure, stays, b.quoteConsole(h.id))
	case h.noConsole:
		b.refuseMove("nothing confirms that the new server %s has booted, because Nova offers no console log for it. %s. "+
			"To move the address anyway, set `waitForReady` to false, and keep the old server, its port and its security group "+
			"in the program until you have logged in to the new one", h.id, stays)
	}
	return b.c.Problems.Err()
}
