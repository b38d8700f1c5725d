package guests

import (
	"bufio"
	"fmt"
	"io"

	"github.com/stretchr/testify/require"
)

// A Session is an ssh that stays connected to something that echoes lines.
type Session struct {
	input  io.Writer
	output *bufio.Scanner
}

// Open starts ssh with a command such as cat, or with -W and a port that echoes. It ends with the test.
func (c Client) Open(args ...string) Session {
	c.t.Helper()
	command := c.command(append([]string{"-o", "ServerAliveInterval=100"}, args...))
	input, err := command.StdinPipe()
	require.NoError(c.t, err)
	output, err := command.StdoutPipe()
	require.NoError(c.t, err)
	require.NoError(c.t, command.Start())
	c.t.Cleanup(func() {
		_ = command.Process.Kill() // it may have ended
		_ = command.Wait()
	})
	session := Session{input, bufio.NewScanner(output)}
	require.True(c.t, session.IsOpen(), "ssh %v", args)
	return session
}

// IsOpen tells whether a line still comes back.
func (s Session) IsOpen() bool {
	_, err := fmt.Fprintln(s.input, "there?")
	return err == nil && s.output.Scan() && s.output.Text() == "there?"
}
