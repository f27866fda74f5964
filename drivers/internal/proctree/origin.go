package proctree

import (
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// operators marks the tags of trees that act for the operator, and not for an agent.
const operators Tag = 1 << (serialBits - 1)

// NewOperatorTag is NewTag for a tree that [InAgentTree] does not count.
func (t *Table) NewOperatorTag() (Tag, string) {
	tag, _ := t.NewTag()
	tag |= operators
	return tag, t.variable() + strconv.FormatUint(uint64(tag), 10)
}

var anyTag = regexp.MustCompile(`(?:^|\x00)FANLOFT_TREE_[0-9A-F]+=(\d+)`)

// InAgentTree reports whether a process, an ancestor or the leader of one's session
// carries the tag of any table, this process's or another's. The leader counts
// since what it starts in its first instant has no [Brand]. A process that has
// gone counts too, since it may have left its connection to a child.
func InAgentTree(pid int) bool {
	for seen, next := map[int]bool{}, []int{pid}; len(next) > 0; next = next[1:] {
		if kin := next[0]; kin > 1 && !seen[kin] {
			parent, brand, environ := traitsOf(kin)
			if brand.isAgents() || hasAgentsTag(environ) {
				return true
			}
			leader, _ := unix.Getsid(kin)
			seen[kin], next = true, append(next, parent, leader)
		}
	}
	return !alive(pid)
}

func hasAgentsTag(environ []byte) bool {
	return slices.ContainsFunc(anyTag.FindAllSubmatch(environ, -1), func(match [][]byte) bool {
		tag, _ := strconv.ParseUint(string(match[1]), 10, 64)
		return Tag(tag).isAgents()
	})
}

// isAgents goes by the range in which NewTable picks a family.
func (t Tag) isAgents() bool { return t>>(37+serialBits) == 1 && t&operators == 0 }
