package stories

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/ui/internal/screentest"
)

// repository is a project in git, whose one case gets a worktree.
func repository(t *testing.T) *screentest.Project {
	t.Helper()
	p := project(t, "cases: [{id: fix, workspace: worktree}]")
	p.Write("retry.go", "attempts = 2\n")
	p.Write("long.txt", numbered("line %d.", 90)+"\n")
	p.Output("sh", "-c", "git init -qb main && git config user.name Tester && git config user.email tester@example.com && git add . && git commit -qm start")
	return p
}

// inWorktree has an agent change a file and add one, and opens its changes.
func inWorktree(t *testing.T) (*screentest.Operator, *screentest.Agent) {
	t.Helper()
	op, agent := start(repository(t))
	agent.Shell(`echo "attempts = 3" >retry.go; echo why >NOTES; pwd >"$HOME/workspace"`).Says("Changed.")
	op.See("Changed.").Press("d").SeeInOrder("Changes of fix: 2 files", "NOTES", "+ why", "retry.go", "- attempts = 2", "+ attempts = 3")
	return op, agent
}

func finishAndLookAgain(op *screentest.Operator, agent *screentest.Agent) {
	agent.Finishes()
	op.See("1 done").Press("d").SeeNo("Changes of").Press("d").See("2 files")
}

func TestApplyTheChangesOfACase(t *testing.T) {
	op, agent := inWorktree(t)
	op.Press("W").See("The case has not ended")
	finishAndLookAgain(op, agent)

	op.Press("W").See("Write these changes to").Press("y").SeeNo("Are you sure?")
	if op.Exists("NOTES") {
		t.Fatal("y confirmed, which it must never do")
	}
	op.Press("W").See("Are you sure?").Press("enter").See("Applied.")
	if got := op.Read("retry.go") + op.Read("NOTES"); got != "attempts = 3\nwhy\n" {
		t.Errorf("the checkout holds %q", got)
	}
}

func TestAConflictChangesNothing(t *testing.T) {
	op, agent := inWorktree(t)
	op.Write("retry.go", "attempts = 9\n")
	finishAndLookAgain(op, agent)

	op.Press("W").See("Are you sure?").Press("enter").See("▲ * retry.go")
	if op.Exists("NOTES") || op.Read("retry.go") != "attempts = 9\n" {
		t.Error("the checkout has changed")
	}
}

func TestRemovingAWorkspaceNamesWhatIsLost(t *testing.T) {
	op, agent := inWorktree(t)
	notes := strings.TrimSpace(op.Read(op.Home+"/workspace")) + "/NOTES"
	finishAndLookAgain(op, agent)

	op.Press("D").SeeInOrder("Are you sure?", "NOTES", "retry.go").Press("esc").SeeNo("Are you sure?")
	if !op.Exists(notes) {
		t.Fatal("the workspace went without a confirmation")
	}
	op.Press("D").See("Are you sure?").Press("enter").See("The workspace is removed.")
	if op.Exists(notes) {
		t.Error("the workspace is still there")
	}
}

func TestAnOpenDiffFollowsTheChanges(t *testing.T) {
	op, agent := inWorktree(t)

	agent.Shell("echo later >LATER")
	op.See("3 files", "+ later")
	agent.Shell("rm NOTES").Finishes()
	op.See("1 done", "2 files").SeeNo("+ why")
}

// withThreeHunks opens the review of changes to lines 10, 40 and 70 of a file, and to another file.
func withThreeHunks(p *screentest.Project) (*screentest.Operator, *screentest.Agent) {
	op, agent := start(p)
	agent.Shell(`sed -E 's/^line ([147]0)/LINE \1/' long.txt >new; mv new long.txt; echo "attempts = 3" >retry.go`).Says("Changed.")
	return op.See("Changed.").Press("d").See("2 files", "hunk 1 of 3"), agent
}

func TestMovingThroughAReview(t *testing.T) {
	op, agent := withThreeHunks(repository(t))

	op.Press("right").See("hunk 2 of 3", "▸ * - line 40.").Press("down").See("▸ * + LINE 40.")
	agent.Shell(`echo first >AAA; { seq 30; cat long.txt; } >new; mv new long.txt`)
	op.See("3 files", "hunk 3 of 4", "▸ * 70 + LINE 40.")
	op.Press(";").See("retry.go · file 3 of 3").Press("left").See("hunk 4 of 4").Press("tab", "up").See("AAA · file 1 of 3")
	op.Press("tab", "/").Submit("LINE 70").See("▸ * - line 70.")
	for _, width := range []int{40, 80, 200} {
		op.ResizeTo(width, 24).See("M retry.go +1 -1 │", "▸ * - line 70.", "? help")
	}
}

func TestCommentsAreKeptAndSentAsOneMessage(t *testing.T) {
	op, agent := withThreeHunks(repository(t))

	op.Press("right", "down", "o").See("Comment on long.txt:40").Submit("Why capitals?").See("» Why capitals?")
	op.Press(";").See("file 2 of 2").Press("o").Submit("Add a test.").See("» Add a test.", "S send 2 comments")
	op.Press("esc").SeeNo("Changes of").Press("d").See("S send 2 comments")
	agent.Shell(`{ echo top; cat long.txt; } >new; mv new long.txt; git checkout -q retry.go`)
	op.See("1 file").Press("G").SeeInOrder("retry.go is not in this diff", "» Add a test.")

	op.Press("S").See("Send 2 comments").Submit("Thanks.").See("Sent 2 comments.").SeeNo("» Add a test.")
	wantNextMessage(t, endTurn(agent, "Done."),
		"I have reviewed the changes, and have 2 comments.\n\nlong.txt:41\n> +LINE 40.\nWhy capitals?\n\nretry.go\nAdd a test.\n\nThanks.")
}

func TestCommentsOutlastARefusedSend(t *testing.T) {
	op, agent := withThreeHunks(repository(t))
	op.Press("o").Submit("Keep this.").See("» Keep this.")

	op.Press("S").See("Send 1 comment")
	agent.Finishes()
	op.See("1 done").Press("enter").See("▲", "» Keep this.")
	op.Press("S").See("Copy the 1 comment to the clipboard instead?").Press("enter").See("clipboard.", "» Keep this.")
	op.Press("q").Exits(0)
}

func TestCommentsOutlastTheirTerminal(t *testing.T) {
	p := repository(t)
	id := strings.TrimSpace(p.Output("fanloft", "run", "--detach"))
	agent := p.Agent("fix")
	agent.Shell(`echo "attempts = 3" >retry.go; echo why >NOTES`).Says("Changed.")
	review := func() *screentest.Operator { return p.Start("watch", id).See("Changed.").Press("d").See("2 files") }

	first, second := review(), review()
	first.Press("o").Submit("Say more.").See("» Say more.")
	first.HangUp()
	second.See("» Say more.").Press(";", "right", "down", "o").Submit("Why 3?").See("S send 2 comments")
	review().See("» Say more.", "» Why 3?").Press("S").See("Send 2 comments").Press("enter").See("Sent 2 comments.")
	second.SeeNo("» Say more.", "» Why 3?")
	wantNextMessage(t, endTurn(agent, "Done."),
		"I have reviewed the changes, and have 2 comments.\n\nNOTES:1\n> +why\nSay more.\n\nretry.go:1\n> +attempts = 3\nWhy 3?")
}

func TestQuittingAsksAboutCommentsThatCouldNotBeSaved(t *testing.T) {
	p := repository(t)
	op, agent := withThreeHunks(p)
	agent.Shell(`touch ../../comments`).Finishes()

	op.See("1 done").Press("o").Submit("Keep this.").See("» Keep this.", "could not be saved")
	op.Press("q").See("lose 1 unsent comment").Press("enter").Exits(0)
}

func TestRevertAHunkAndEditAFile(t *testing.T) {
	p := repository(t)
	p.Install("editor", `echo "$1" >"$HOME/line"; echo mine >>"$2"`)
	p.Env = append(p.Env, "EDITOR=editor")
	op, agent := withThreeHunks(p)
	op.Press("U").See("The case has not ended")
	finishAndLookAgain(op, agent)

	op.Press("right", "U").See("Revert the hunk at long.txt:40").Press("enter").See("Reverted the change", "of 2").SeeNo("LINE 40")
	op.Press("G").See("▸ * + attempts = 3").Press("ctrl+g").See("+ mine")
	op.Press("W").See("Are you sure?").Press("enter").See("Applied.")
	if long := op.Read("long.txt"); strings.Count(long, "LINE") != 2 || op.Read("retry.go") != "attempts = 3\nmine\n" || op.Read(op.Home+"/line") != "+1\n" {
		t.Errorf("the checkout holds %q and %q", op.Read("retry.go"), long)
	}
}

func TestCommitAndMergeWithHooksAndAPassphrase(t *testing.T) {
	p := repository(t)
	p.Install("pre-commit", `test -t 1 && echo "on a terminal"; test -e "$HOME/tidy" || { echo "lint: untidy"; exit 1; }`)
	p.Output("sh", "-c", `ssh-keygen -q -t ed25519 -N 'open sesame' -f "$HOME/key" && git config user.signingKey "$HOME/key" &&
		git config gpg.format ssh && git config commit.gpgSign true && git config core.hooksPath "$HOME/bin"`)
	op, agent := withThreeHunks(p)
	op.Press("ctrl+s").See("The case has not ended")
	finishAndLookAgain(op, agent)
	op.Press("&").See("commit the case's work first")

	op.Press("ctrl+s").Submit("Try harder").SeeInOrder("on a terminal", "lint: untidy", "Press Enter to go back")
	op.Press("enter").See("Changes of fix", "nothing was committed").Write(op.Home+"/tidy", "")
	op.Press("ctrl+s").See("› Try harder").Press("enter").See("passphrase").Burst("open sesame\r").See("Changes of fix", "Committed", "& merges it")

	op.Press("&").See("Merge the commits of * into main").Press("enter").See("Merged * into main.")
	if commit := op.Output("git", "cat-file", "commit", "HEAD"); !strings.Contains(commit, "gpgsig") || op.Read("retry.go") != "attempts = 3\n" {
		t.Errorf("the checkout is at:\n%s", commit)
	}
}

func TestReviewTheLastTurnOfAConversation(t *testing.T) {
	p := repository(t)
	id := detach(p)
	p.Agent("fix").Finishes()
	p.Output("fanloft", "wait", id)
	agent := talk(p, "tidy", "--workspace", "here")
	op := p.Start("watch").See("1 running")
	turn := endTurn(agent.Shell("echo first >FIRST"), "One.")
	op.See("your turn").Press("d").See("Changes of tidy: 1 file").Press("o").Submit("And a second.").See("» And a second.")

	op.Press("S").See("Send 1 comment to tidy").Press("enter").See("Sent 1 comment.", "1 running")
	wantNextMessage(t, turn, "I have reviewed the changes, and have 1 comment.\n\nFIRST:1\n> +first\nAnd a second.")
	endTurn(agent.Shell("echo second >SECOND"), "Two.")
	op.See("your turn", "2 files").Press("v").See("Last turn of tidy: 1 file", "+ second").SeeNo("+ first")
	op.Press("U").See("Delete the new file SECOND in your own folder?").Press("enter").See("The last turn has changed nothing.")
	if op.Exists("SECOND") || !op.Exists("FIRST") {
		t.Error("the wrong file went")
	}
}

func TestReviewASessionThatWasStartedElsewhere(t *testing.T) {
	p := repository(t)
	const id = "0b0e7a52-7c1d-4c55-9a0e-3f6a1d2b4c5d"
	p.Write(p.Home+"/.claude/projects/project/"+id+".jsonl", fmt.Sprintf(
		`{"type":"user","uuid":"1","sessionId":%q,"cwd":%q,"timestamp":%q,"message":{"role":"user","content":"Try more often."}}`+"\n",
		id, p.Dir, time.Now().UTC().Format(time.RFC3339)))
	p.Write("retry.go", "attempts = 3\n")

	op := p.Start("watch", id).See("Try more often.").Press("d").See("Uncommitted changes: 1 file", "whoever changed it", "+ attempts = 3")
	op.Press("U").See("cannot be told from yours").Press("d").SeeNo("Uncommitted")
	op.Output("rm", "-rf", ".git")
	op.Press("d").See("No diff: the session was started elsewhere", "repository")
}
