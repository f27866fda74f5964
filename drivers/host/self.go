package host

import (
	"os"
	"os/exec"
)

// ownImage is how Linux names the running program, whatever has become of its file.
const ownImage = "/proc/self/exe"

// SelfCommand runs our own program with args. On Linux that is the very one that
// is running, even if an upgrade has replaced or deleted it. The new process
// should call [NameProcess], or it is listed as "exe".
func SelfCommand(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	if _, err := os.Stat(ownImage); err == nil {
		cmd.Path = ownImage
	}
	return cmd, nil
}

// NameProcess sets the name under which top and killall know us, on Linux.
func NameProcess(name string) {
	if file, err := os.OpenFile("/proc/self/comm", os.O_WRONLY, 0); err == nil {
		_, _ = file.WriteString(name) // any name will do
		file.Close()
	}
}
