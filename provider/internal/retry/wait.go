package retry

import "time"

// Wait returns the pause after the given number of failures in a row, for loops that keep their own count.
func (p Policy) Wait(failures int) (wait time.Duration) {
	waits := p.waits()
	for range failures {
		wait = waits.NextBackOff()
	}
	return wait
}
