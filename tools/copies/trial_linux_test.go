package copies_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// init lets the test's own program be a check that needs sockets: "serve" listens first, and both then connect.
func init() {
	if len(os.Args) != 4 || os.Args[1] != "serve" && os.Args[1] != "dial" {
		return
	}
	network, address := os.Args[2], os.Args[3]
	if os.Args[1] == "serve" {
		address = must(net.Listen(network, address)).Addr().String()
	}
	_, err := net.Dial(network, address)
	fmt.Println(err == nil)
	os.Exit(0)
}

func TestARunReachesItsOwnServersAndNoneOfTheUsers(t *testing.T) {
	bothWays(t, "", func(t *testing.T, p *project) {
		dir := must(os.MkdirTemp("", "socket")) // a test's own folder has too long a path
		defer os.RemoveAll(dir)                 //nolint:errcheck // it is in the temp folder
		self := must(os.Executable())
		for _, at := range [][3]string{{"tcp", "127.0.0.1:0", "127.0.0.1:0"}, {"unix", dir + "/users", "own.sock"}, {"unix", "@" + dir, "@" + dir + "own"}} {
			users := must(net.Listen(at[0], at[1]))
			dial := fmt.Sprint(self, " dial ", at[0], " ", users.Addr())
			equal(t, p.inCopy(fmt.Sprint(dial, "; ", self, " serve ", at[0], " ", at[2])), "false\ntrue")
			p.Network = []string{dial}
			equal(t, must(p.Try(t.Context(), dial, p.now())).Output, "true")
			must(0, users.Close())
		}
	})
}

func TestInPlaceARunHasPortsOfItsOwn(t *testing.T) {
	p, users := inPlace(t, ""), must(net.Listen("tcp", "127.0.0.1:0"))
	defer users.Close() //nolint:errcheck // nothing was written
	equal(t, p.inCopy(fmt.Sprint(must(os.Executable()), " serve tcp ", users.Addr())), "true")
}

func TestARunIsMaskedBoundedAndEnded(t *testing.T) {
	bothWays(t, "echo TOKEN=dummy-0123456789abcdefghij > .env", func(t *testing.T, p *project) {
		trial := must(p.Try(t.Context(), "cat .env; seq 100000; exit 3", p.now()))
		equal(t, []bool{trial.Passed, trial.TimedOut, strings.Contains(trial.Output, "dummy"), len(trial.Output) > 31000}, make([]bool, 4))

		p.Timeout = 300 * time.Millisecond
		trial = must(p.Try(t.Context(), "setsid sleep 600 & echo $!; wait", p.now()))
		program, _ := os.Readlink("/proc/" + trial.Output + "/exe")
		equal(t, trial.TimedOut && !strings.HasSuffix(program, "sleep"), true)

		p.Timeout = 0
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := p.Try(ctx, "sleep 600", p.now())
		equal(t, errors.Is(err, context.DeadlineExceeded), true)
	})
}
