package xz

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	library "github.com/mikelolasagasti/xz"
	"github.com/stretchr/testify/require"
)

const maxWindow = 8 << 20

func pack(t testing.TB, data []byte, options string) []byte {
	command := exec.Command("xz", strings.Fields("-c -T1 -0 "+options)...)
	command.Stdin = bytes.NewReader(data)
	packed, err := command.Output()
	require.NoError(t, err, options)
	return packed
}

func unpack(packed []byte) ([]byte, error) {
	return io.ReadAll(NewReader(bytes.NewReader(packed), maxWindow))
}

// machineCode is a part of the test's own program.
func machineCode(t testing.TB, size int) []byte {
	program, err := os.ReadFile(os.Args[0])
	require.NoError(t, err)
	return program[64<<10:][:size]
}

// disk gives stored and packed chunks, chunks of the largest size, and matches that overlap themselves.
func disk(t testing.TB) []byte {
	noise := make([]byte, 150_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	code := machineCode(t, 300_000)
	return slices.Concat(noise[:70_000], code, make([]byte, 2_200_000), noise, bytes.Repeat([]byte("period"), 3000), code[:50_000])
}

func TestWhatXZPacksComesBack(t *testing.T) {
	want := disk(t)
	for _, options := range []string{
		"-0", "-4 --check=crc32", "-1 --check=sha256", "-1 --check=none", "-1 --block-size=100001", "-1 -T2 --block-size=1MiB",
		"--lzma2=preset=1,dict=4KiB", "--lzma2=preset=1,dict=6KiB,lc=0,lp=4,pb=4", "--lzma2=preset=1,lc=4,lp=0,pb=0", "--lzma2=preset=1,lc=2,lp=2,pb=1",
		"--x86 --lzma2=preset=1", "--delta=dist=4 --arm --lzma2=preset=1 --block-size=700001",
	} {
		got, err := unpack(pack(t, want, options))
		require.NoError(t, err, options)
		require.True(t, bytes.Equal(want, got), options)
	}
}

func TestStreamsInARowAtAnySizeOfRead(t *testing.T) {
	code, zeros := machineCode(t, 30_000), make([]byte, 8)
	packed := slices.Concat(
		pack(t, code, "-1"), zeros, pack(t, nil, ""), pack(t, code, "--x86 --lzma2=preset=0"), pack(t, code, "--lzma2=dict=4KiB"), zeros)
	reader := NewReader(iotest.OneByteReader(bytes.NewReader(packed)), maxWindow)
	require.NoError(t, iotest.TestReader(reader, slices.Concat(code, code, code)))

	for _, rest := range []string{"\x00", "\x00\x00\x00\x00\x00\x00", "a note after the data"} {
		_, err := unpack(slices.Concat(packed, []byte(rest)))
		require.Error(t, err, "%q", rest)
	}
}

var smallFiles = []string{"-0", "-0 -T2 --block-size=500 --check=crc32", "--x86 --lzma2=preset=0 --check=sha256"}

func TestNoCutAndNoDamagedByteGivesWrongData(t *testing.T) {
	for _, options := range smallFiles {
		want := machineCode(t, 1200)
		packed := pack(t, want, options)
		for at := range packed {
			_, err := unpack(packed[:at])
			require.ErrorIs(t, err, io.ErrUnexpectedEOF, "%s, cut at %d", options, at)

			damaged := slices.Clone(packed)
			damaged[at] ^= 1 << (at % 8)
			got, err := unpack(damaged)
			require.True(t, err != nil || bytes.Equal(want, got), "%s, damaged at %d", options, at)
		}
	}
}

func TestAFailedSourceIsReportedAsItself(t *testing.T) {
	failure := errors.New("the connection broke")
	for _, options := range smallFiles {
		packed := pack(t, machineCode(t, 1200), options)
		for _, at := range []int{0, 20, len(packed) / 2, len(packed) - 5, len(packed)} {
			_, err := io.ReadAll(NewReader(io.MultiReader(bytes.NewReader(packed[:at]), iotest.ErrReader(failure)), maxWindow))
			require.ErrorIs(t, err, failure, "%s, at %d", options, at)
		}
	}
}

func TestTheWindowIsLimited(t *testing.T) {
	for _, options := range []string{"--lzma2=preset=0,dict=12MiB", "--x86 --lzma2=preset=0,dict=12MiB"} {
		_, err := unpack(pack(t, []byte("disk"), options))
		require.ErrorIs(t, err, ErrWindowTooLarge)
	}
}

// Without a check, only the decoder's own rules tell damaged data from good.
func FuzzAgreementWithTheLibrary(f *testing.F) {
	packed := pack(f, bytes.Repeat(machineCode(f, 3000), 3), "--lzma2=dict=4KiB --check=none")
	f.Add(packed)
	for at := 24; at < len(packed); at += 1 + at/20 {
		damaged := slices.Clone(packed)
		damaged[at] ^= 1 << (at % 8)
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		const most = 4 << 20
		got, err := io.ReadAll(io.LimitReader(NewReader(bytes.NewReader(packed), maxWindow), most))
		var want []byte
		other, wantErr := library.NewReader(bytes.NewReader(packed), maxWindow)
		if wantErr == nil {
			want, wantErr = io.ReadAll(io.LimitReader(other, most))
		}
		if len(got) < most && len(want) < most {
			require.Equal(t, wantErr == nil, err == nil, "%v, and the library: %v", err, wantErr)
			require.True(t, err != nil || bytes.Equal(want, got))
		}
	})
}

func BenchmarkReader(b *testing.B) {
	code := machineCode(b, 4<<20)
	packed := pack(b, code, "-6")
	b.SetBytes(int64(len(code)))
	for b.Loop() {
		_, err := io.Copy(io.Discard, NewReader(bytes.NewReader(packed), maxWindow))
		require.NoError(b, err)
	}
}
