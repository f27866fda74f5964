package drivers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Description is what can be known about a driver without running it.
type Description struct {
	// Name is the value of `driver` in a case file.
	Name    string
	Aliases []string
	// Title is the agent's name in prose.
	Title string

	// Program is the default command. Without one, a case file must give it.
	Program string
	// VersionArgs make Program print its version.
	VersionArgs []string
	// OldestTested is the oldest version of Program that the driver is tested with.
	OldestTested string
	// Install and Login are the commands that fix a missing program and
	// missing credentials.
	Install string
	Login   string

	// Env names the variables that the agent needs even when it does not
	// inherit the environment. A trailing * matches any suffix.
	Env []string

	// Efforts lists the valid values of [Config.Effort]; none means that the
	// agent has no such setting.
	Efforts []string
	Options []Option

	// NeedsLoopback is set when the driver also talks to the agent over a
	// port, which not every host can forward.
	NeedsLoopback bool

	// Capabilities is the most that a session can do; [Ready] has the rest.
	Capabilities Capabilities
}

// An Option is a setting that is particular to one driver.
type Option struct {
	Name string
	Help string
	Type OptionType
	// Values lists the valid values of a text option, if it is a choice.
	Values  []string
	Default string
}

// OptionType says how an option's text is read.
type OptionType string

// The types of options.
const (
	TextOption     OptionType = ""
	BoolOption     OptionType = "bool"
	IntOption      OptionType = "int"
	DurationOption OptionType = "duration"
)

// Check reports why value does not suit the option, naming what would.
func (o Option) Check(value string) error {
	valid, want := true, ""
	switch {
	case len(o.Values) > 0:
		valid, want = slices.Contains(o.Values, value), "one of "+strings.Join(o.Values, ", ")
	case o.Type == BoolOption:
		valid, want = value == "true" || value == "false", "true or false"
	case o.Type == IntOption:
		n, err := strconv.Atoi(value)
		valid, want = err == nil && n >= 0, "a whole number"
	case o.Type == DurationOption:
		d, err := time.ParseDuration(value)
		valid, want = err == nil && d >= 0, "a duration such as 90s or 10m"
	}
	if !valid {
		return fmt.Errorf("%s must be %s, not %q", o.Name, want, value)
	}
	return nil
}

// In returns the option's value in config, or its default.
func (o Option) In(config Config) string {
	if value, ok := config.Options[o.Name]; ok {
		return value
	}
	return o.Default
}
