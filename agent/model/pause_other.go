//go:build !unix

package model

import (
	"net"
	"time"
)

func pauseOn(net.Conn, time.Duration) func() { return briefPause }
