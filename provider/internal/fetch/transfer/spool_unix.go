//go:build unix

package transfer

import "syscall"

func freeSpaceIn(folder string) (int64, error) {
	var stats syscall.Statfs_t
	err := syscall.Statfs(folder, &stats)
	return int64(stats.Bavail * uint64(stats.Bsize)), err
}
