package host

// Kind names a way to reach a host.
type Kind string

// The kinds of hosts.
const (
	Local   Kind = ""
	SSH     Kind = "ssh"
	Wrapper Kind = "wrapper"
	E2B     Kind = "e2b"
)

// Config says where a case runs. The zero value is this machine.
type Config struct {
	Kind Kind
	// Dir is the folder there under which workspaces are made. By default it
	// is a temporary one, or a sandbox's own working folder.
	Dir string

	// Target is an ssh destination, and Args are more arguments for ssh.
	Target string
	Args   []string

	// Command is a wrapper: a prefix that runs the words after it.
	Command []string
	// SharedLoopback is set when the wrapper leaves 127.0.0.1 as it is here.
	SharedLoopback bool

	// Empty E2B settings come from the environment.
	APIKey   string
	Domain   string
	Template string
	// Sandbox is the id of one to attach to. It is never killed.
	Sandbox string
	// SetupScript is the absolute path of a file to upload and run first.
	SetupScript string
}

// ForwardsPorts reports whether a command there can use Listens and Dials.
func (c Config) ForwardsPorts() bool {
	return c.Kind == Local || c.Kind == SSH || c.Kind == Wrapper && c.SharedLoopback
}
