// Fanloft runs coding agents side by side, shows what they do, and brings
// their approvals and questions to one inbox in the terminal.
package main

import (
	"os"

	"github.com/fanloft/fanloft/ui/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
