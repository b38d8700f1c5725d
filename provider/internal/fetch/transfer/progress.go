package transfer

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	progressInterval = time.Second
	// rateSamples is the number of intervals over which the rate is averaged.
	rateSamples = 10
)

// Progress is the state of a running transfer, counted in bytes of the source.
type Progress struct {
	Done  int64
	Total int64   // -1 if unknown
	Rate  float64 // bytes a second, over the last few seconds
	// Converting says that the download is complete, and that the bytes are now those of the raw disk.
	Converting bool
}

// String suits a status line: "512.0 MiB of 2.0 GiB (25%), 20.0 MiB/s, 1m17s left".
func (p Progress) String() string {
	text := formatBytes(float64(p.Done))
	if p.Total > 0 {
		text += fmt.Sprintf(" of %s (%d%%)", formatBytes(float64(p.Total)), p.Done*100/p.Total)
	}
	if p.Converting {
		text += " as raw"
	}
	if p.Rate > 0 {
		text += ", " + formatBytes(p.Rate) + "/s"
	}
	if p.Rate > 0 && p.Done < p.Total {
		seconds := min(float64(p.Total-p.Done)/p.Rate, 1e9)
		text += fmt.Sprintf(", %s left", max(time.Second, time.Duration(seconds+0.5)*time.Second))
	}
	return text
}

func formatBytes(n float64) string {
	if n < 1024 {
		return fmt.Sprintf("%.0f B", n)
	}
	units := "KMGTPE"
	for n /= 1024; n >= 1024 && len(units) > 1; n /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", n, units[0])
}

// reportProgress calls report until the returned function is called.
func reportProgress(report func(Progress), progress Progress, done *atomic.Int64) (stop func()) {
	if report == nil {
		return func() {}
	}
	type sample struct {
		at   time.Time
		done int64
	}
	samples := []sample{{time.Now(), done.Load()}}
	progress.Done = samples[0].done
	report(progress)

	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-quit:
				return
			case <-ticker.C:
			}
			oldest, now := samples[0], sample{time.Now(), done.Load()}
			samples = append(samples[max(0, len(samples)+1-rateSamples):], now)
			progress.Done, progress.Rate = now.done, float64(now.done-oldest.done)/now.at.Sub(oldest.at).Seconds()
			report(progress)
		}
	})
	return func() {
		close(quit)
		running.Wait()
	}
}
