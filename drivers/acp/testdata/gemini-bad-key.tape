start
> {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{},"clientInfo":{"name":"fanloft","version":"1"}}}
< {"id":1,"jsonrpc":"2.0","result":{"agentCapabilities":{"loadSession":true,"mcpCapabilities":{"http":true,"sse":true},"promptCapabilities":{"audio":true,"embeddedContext":true,"image":true}},"agentInfo":{"name":"gemini-cli","title":"Gemini CLI","version":"0.72.0"},"protocolVersion":1}}
> {"jsonrpc":"2.0","id":2,"method":"session/new","params":{"cwd":"/workspace","mcpServers":[]}}
< {"id":2,"jsonrpc":"2.0","result":{"models":{"currentModelId":"gemini-2.5-pro"},"modes":{"currentModeId":"default"},"sessionId":"7e854e7a-0b6a-48b4-9696-f093810a068c"}}
> {"jsonrpc":"2.0","id":3,"method":"session/prompt","params":{"sessionId":"7e854e7a-0b6a-48b4-9696-f093810a068c","prompt":[{"type":"text","text":"@@main"}]}}
< {"error":{"code":401,"message":"{\"error\":{\"message\":\"the script refuses this request\",\"type\":\"authentication_error\"},\"type\":\"error\"}"},"id":3,"jsonrpc":"2.0"}
close
exit 0
