// Command cairn is a terminal coding agent that plans, proves each step, and can rewind to any of them.
package main

import (
	"os"

	"github.com/cairn/cairn/ui/cli"
)

func main() { os.Exit(cli.Main()) }
