start
> {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{"_meta":{"github.com/copilot":{"events":["subagent.started","subagent.completed","subagent.failed","assistant.usage","assistant.message_delta","assistant.reasoning_delta","session.error"]}}},"clientInfo":{"name":"fanloft","version":"1"}}}
< {"id":1,"jsonrpc":"2.0","result":{"agentCapabilities":{"auth":{"logout":{}},"loadSession":true,"mcpCapabilities":{"http":true,"sse":true},"promptCapabilities":{"audio":false,"embeddedContext":true,"image":true},"sessionCapabilities":{"close":{},"list":{}}},"agentInfo":{"name":"Copilot","title":"Copilot","version":"1.0.102"},"protocolVersion":1}}
> {"jsonrpc":"2.0","id":2,"method":"session/new","params":{"cwd":"/workspace","mcpServers":[]}}
< {"id":2,"jsonrpc":"2.0","result":{"modes":{"currentModeId":"https://agentclientprotocol.com/protocol/session-modes#agent"},"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598"}}
> {"jsonrpc":"2.0","id":3,"method":"session/prompt","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","prompt":[{"type":"text","text":"@@main"}]}}
< {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","update":{"sessionUpdate":"usage_update","size":128000,"used":8683}}}
< {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","update":{"content":{"text":"Info: Request failed due to a transient API error. Retrying...","type":"text"},"sessionUpdate":"agent_message_chunk"}}}
< {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","update":{"sessionUpdate":"usage_update","size":128000,"used":8683}}}
< {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","update":{"content":{"text":"Info: Request failed due to a transient API error. Retrying...","type":"text"},"sessionUpdate":"agent_message_chunk"}}}
< {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","update":{"sessionUpdate":"usage_update","size":128000,"used":8683}}}
< {"jsonrpc":"2.0","method":"github.com/copilot/sessionEvent","params":{"data":{"errorType":"authentication","message":"Authentication failed with provider at http://model.invalid/v1 (HTTP 401).\n  Check your COPILOT_PROVIDER_API_KEY, COPILOT_PROVIDER_API_KEY_COMMAND, or COPILOT_PROVIDER_BEARER_TOKEN.","originatingMessageId":"6251c509-55c1-46af-8dad-3cfd51510a0c","statusCode":401},"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","timestamp":"2026-12-25T11:18:35.406Z","type":"session.error"}}
< {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"173a9d84-ef71-4d49-9a66-0994a6553598","update":{"content":{"text":"Error: Authentication failed with provider at http://model.invalid/v1 (HTTP 401).\n  Check your COPILOT_PROVIDER_API_KEY, COPILOT_PROVIDER_API_KEY_COMMAND, or COPILOT_PROVIDER_BEARER_TOKEN.","type":"text"},"sessionUpdate":"agent_message_chunk"}}}
< {"id":3,"jsonrpc":"2.0","result":{"stopReason":"end_turn"}}
close
exit 0
