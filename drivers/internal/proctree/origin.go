package proctree

import (
	"regexp"
	"strconv"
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

// InAgentTree reports whether a process, or an ancestor, carries the tag of any
// table, this process's or another's. One that has gone counts too, since it may
// have left its connection to a child.
func InAgentTree(pid int) bool {
	asker := pid
	for seen := map[int]bool{}; pid > 1 && !seen[pid]; {
		parent, brand, environ := traitsOf(pid)
		if brand.isAgents() {
			return true
		}
		for _, match := range anyTag.FindAllSubmatch(environ, -1) {
			if tag, _ := strconv.ParseUint(string(match[1]), 10, 64); Tag(tag).isAgents() {
				return true
			}
		}
		seen[pid], pid = true, parent
	}
	return !alive(asker)
}

// isAgents goes by the range in which NewTable picks a family.
func (t Tag) isAgents() bool { return t>>(37+serialBits) == 1 && t&operators == 0 }
