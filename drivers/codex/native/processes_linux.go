package native

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// system reads /proc.
type system struct {
	// otherName counts how often each process was found to be no Codex. After twice
	// its name is not read again; the first time, it may not have taken it yet.
	otherName map[string]int
}

// lockHolders matches by inode alone, since some file systems give another device
// in /proc/locks than in stat.
func (*system) lockHolders(locks map[string]string) map[string]int {
	table, _ := os.ReadFile("/proc/locks")
	byInode := map[string]int{}
	for line := range strings.Lines(string(table)) {
		// 1: FLOCK ADVISORY WRITE 6478 fe:00:10028931 0 EOF
		if fields := strings.Fields(line); len(fields) > 5 && fields[1] == "FLOCK" && fields[3] == "WRITE" {
			byInode[fields[5][strings.LastIndexByte(fields[5], ':')+1:]], _ = strconv.Atoi(fields[4])
		}
	}
	holders := map[string]int{}
	for thread, path := range locks {
		var file syscall.Stat_t
		if syscall.Stat(path, &file) != nil {
			continue
		}
		if pid, locked := byInode[strconv.FormatUint(file.Ino, 10)]; locked {
			holders[thread] = max(pid, 0)
		}
	}
	return holders
}

// codexes returns the folders in /proc of Codex's processes.
func (s *system) codexes() (folders []string) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	otherName := make(map[string]int, len(names))
	for _, pid := range names {
		if otherName[pid] = s.otherName[pid]; otherName[pid] == 2 || pid[0] > '9' {
			continue
		}
		if name, _ := os.ReadFile("/proc/" + pid + "/comm"); bytes.HasPrefix(name, []byte("codex")) {
			folders = append(folders, "/proc/"+pid)
		} else {
			otherName[pid]++
		}
	}
	s.otherName = otherName
	return folders
}

func pidOf(folder string) int {
	pid, _ := strconv.Atoi(filepath.Base(folder))
	return pid
}

// writersBelow returns the process that has each thread's rollout open.
func (s *system) writersBelow(sessions string) map[string]int {
	sessions, err := filepath.EvalSymlinks(sessions)
	if err != nil {
		return nil
	}
	holders := map[string]int{}
	for _, process := range s.codexes() {
		descriptors, _ := os.ReadDir(process + "/fd")
		for _, descriptor := range descriptors {
			if path, _ := os.Readlink(process + "/fd/" + descriptor.Name()); strings.HasPrefix(path, sessions+"/") && threadOf(path) != "" {
				holders[threadOf(path)] = pidOf(process)
			}
		}
	}
	return holders
}

// terminals returns, by folder, the processes of Codex that read from a terminal.
func (s *system) terminals() map[string][]int {
	byFolder := map[string][]int{}
	for _, process := range s.codexes() {
		input, _ := os.Readlink(process + "/fd/0")
		if strings.HasPrefix(input, "/dev/pts/") || strings.HasPrefix(input, "/dev/tty") {
			folder, _ := os.Readlink(process + "/cwd")
			byFolder[folder] = append(byFolder[folder], pidOf(process))
		}
	}
	return byFolder
}
