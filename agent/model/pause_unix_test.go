//go:build unix

package model

import (
	"io"
	"net"
	"testing"
	"time"
)

func connected(t *testing.T) (client, server net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	if client, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if server, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}

// A pause of an hour that did not end early would hang the test.
func TestAPauseEndsEarlyAndLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		size    int
		closes  bool
		longest time.Duration
	}{
		"the server closes": {10, true, time.Hour},
		"a batch has come":  {batchBytes, false, time.Hour},
		"the time is up":    {1, false, time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := connected(t)
			go func() {
				_, _ = server.Write(make([]byte, c.size))
				if c.closes {
					_ = server.Close()
				}
			}()
			pause := pauseOn(client, c.longest)
			pause()
			pause() // nothing new has happened to wake this one
			if _, err := io.ReadFull(client, make([]byte, c.size)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAfterAPauseOneByteWakesTheReader(t *testing.T) {
	client, server := connected(t)
	pauseOn(client, time.Millisecond)()
	time.AfterFunc(5*time.Millisecond, func() { _, _ = server.Write([]byte("a")) })
	if n, err := client.Read(make([]byte, 10)); n != 1 {
		t.Error(n, err)
	}
}

func TestCancellingEndsAPause(t *testing.T) {
	client, _ := connected(t)
	time.AfterFunc(time.Millisecond, func() { _ = client.Close() })
	pauseOn(client, time.Hour)()
	if _, err := client.Read(make([]byte, 1)); err == nil {
		t.Error("read from a closed connection")
	}
}
