package transfer

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

const (
	// spareSpace is left to the machine's other programs.
	spareSpace = 64 << 20
	moveSpool  = "free some space, or set TMPDIR to a folder with more"
)

var freeSpace = freeSpaceIn

// spools are the temporary files of the process, which share one file system.
var spools struct {
	sync.Mutex
	open int
	// promised is the space that they are still going to take.
	promised int64
}

// A spool is the temporary file of a qcow2 image, whose clusters are in no particular order.
type spool struct {
	file     *os.File
	promised int64
	// named is set where an open file cannot be removed.
	named bool
}

// newSpool waits while other spools take the space that this one needs. The size is -1 if it is unknown.
func newSpool(ctx context.Context, size int64) (*spool, error) {
	s := &spool{promised: max(0, size)}
	for {
		admitted, err := s.claimSpace()
		if admitted {
			break
		}
		if err == nil {
			err = retry.Sleep(ctx, 200*time.Millisecond)
		}
		if err != nil {
			return nil, err
		}
	}
	var err error
	s.file, err = os.CreateTemp("", "openstackx-*.qcow2")
	if err != nil {
		s.close()
		return nil, spoolError(err)
	}
	// Without a name, the file goes with the process however that ends.
	s.named = os.Remove(s.file.Name()) != nil
	return s, nil
}

func (s *spool) claimSpace() (admitted bool, err error) {
	spools.Lock()
	defer spools.Unlock()
	free, err := freeSpace(os.TempDir())
	switch {
	case err != nil:
		return false, spoolError(err)
	case free-spools.promised >= s.promised+spareSpace:
		spools.open++
		spools.promised += s.promised
		return true, nil
	case spools.open > 0:
		return false, nil
	}
	return false, fmt.Errorf("converting it needs %s in %s, where %s are free; %s",
		formatBytes(float64(s.promised+spareSpace)), os.TempDir(), formatBytes(float64(free)), moveSpool)
}

// Write looks at the free space again, since the size of a packed image is not known beforehand.
func (s *spool) Write(p []byte) (int, error) {
	if free, err := freeSpace(os.TempDir()); err == nil && free < spareSpace {
		return 0, fmt.Errorf("%s is running out of space for the qcow2 file that is to be converted; %s", os.TempDir(), moveSpool)
	}
	n, err := s.file.Write(p)
	spools.Lock()
	defer spools.Unlock()
	kept := min(s.promised, int64(n))
	s.promised -= kept
	spools.promised -= kept
	if err != nil {
		return n, spoolError(err)
	}
	return n, nil
}

func (s *spool) fill(_ context.Context, _ Info, image io.Reader) error {
	_, err := io.Copy(s, image)
	return err
}

func (s *spool) close() {
	if s == nil {
		return
	}
	if s.file != nil {
		s.file.Close()
	}
	if s.named {
		_ = os.Remove(s.file.Name()) // there is nothing else to try
	}
	spools.Lock()
	defer spools.Unlock()
	spools.open--
	spools.promised -= s.promised
}

func spoolError(err error) error {
	return fmt.Errorf("cannot keep the qcow2 file in %s to convert it (%v); set TMPDIR to a folder with room for it",
		os.TempDir(), fetch.FileCause(err))
}
