package protocol

import "strings"

// Ignored has the notifications that are left out on purpose, each with the reason.
var Ignored = byReason(map[string]string{
	"it repeats the reply to a call of ours": `
		thread/started thread/settings/updated`,
	"the items say the same": `
		turn/diff/updated thread/compacted`,
	"the thread's status says the same": `
		thread/archived thread/closed thread/deleted`,
	"a blocked reply is reported by its item or its turn": `
		turn/moderationMetadata`,
	"it is the bookkeeping of Codex's own interface": `
		account/updated app/list/updated project/changed remoteControl/status/changed
		thread/attachment/updated thread/environment/connected thread/name/updated
		thread/project/updated thread/queue/changed thread/readState/changed
		thread/section/changed thread/unarchived`,
	"it follows a call that fanloft never makes": `
		command/exec/outputDelta process/outputDelta process/exited fs/changed
		externalAgentConfig/import/progress externalAgentConfig/import/completed
		fuzzyFileSearch/sessionUpdated fuzzyFileSearch/sessionCompleted
		mcpServer/event/stream/notification thread/prediction/updated thread/reverted
		thread/sample/textDelta thread/search/partial`,
	"fanloft starts no spoken conversation": `
		thread/realtime/started thread/realtime/closed thread/realtime/error thread/realtime/sdp
		thread/realtime/itemAdded thread/realtime/item/started thread/realtime/item/completed
		thread/realtime/item/transcript/delta thread/realtime/transcript/delta
		thread/realtime/transcript/done thread/realtime/outputAudio/delta`,
})

// Unsupported has the requests that are never put to the operator, each with the reason.
var Unsupported = byReason(map[string]string{
	"fanloft gives Codex no tools of its own":         `item/tool/call`,
	"fanloft holds no credentials":                    `account/chatgptAuthTokens/refresh attestation/generate`,
	"it belongs to the first version of the protocol": `applyPatchApproval execCommandApproval`,
	"Codex reads its own clock":                       `currentTime/read`,
})

func byReason(groups map[string]string) map[string]string {
	reasons := map[string]string{}
	for reason, methods := range groups {
		for method := range strings.FieldsSeq(methods) {
			reasons[method] = reason
		}
	}
	return reasons
}
