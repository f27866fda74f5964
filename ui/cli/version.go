package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func printVersion([]string) error {
	return printLines(fmt.Sprintf("fanloft %s %s/%s %s", version(), runtime.GOOS, runtime.GOARCH, runtime.Version()))
}

func versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: operands(0, 0), RunE: action(printVersion)}
}
