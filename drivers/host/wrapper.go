package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// wrapperMarker shows whether a wrapper hands our environment on.
const wrapperMarker = "FANLOFT_WRAPPED=1"

// basicVariables are what a program needs of an environment that a wrapper hands on.
var basicVariables = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "LANG", "LC_ALL", "TZ", "PWD"}

func wrapperCommand(config Config) drivers.Command {
	return drivers.Command{Program: config.Command[0], Args: slices.Concat(config.Command[1:], []string{"sh"}), Env: []string{wrapperMarker}}
}

// inherited names the local variables that come through the wrapper. It cannot
// simply be denied them, since docker and kubectl find their settings there.
func (m *Machine) inherited(ctx context.Context) ([]string, error) {
	there, err := capture(ctx, m, drivers.Command{Program: "env"})
	if errors.Is(err, errSilentEnd) {
		return nil, fmt.Errorf("%w; it has to pass stdin on, as docker and kubectl do with -i", err)
	} else if err != nil || !slices.Contains(strings.Split(there, "\n"), wrapperMarker) {
		return nil, err
	}
	here, err := capture(ctx, m.local, drivers.Command{Program: "env", Env: []string{wrapperMarker}})
	var names []string
	for entry := range strings.Lines(here) {
		name, _, _ := strings.Cut(entry, "=")
		if strings.Contains("\n"+there, "\n"+entry) && variableName.MatchString(name) && !slices.Contains(basicVariables, name) {
			names = append(names, name)
		}
	}
	return names, err
}
