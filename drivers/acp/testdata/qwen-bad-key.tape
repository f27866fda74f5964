start
> {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{},"clientInfo":{"name":"fanloft","version":"1"}}}
< {"id":1,"jsonrpc":"2.0","result":{"agentCapabilities":{"_meta":{"imageCapability":{"autoHandlesWrongModel":true,"maxBytes":10380902,"maxImagesPerTurn":4}},"loadSession":true,"mcpCapabilities":{"http":true,"sse":true},"promptCapabilities":{"audio":true,"embeddedContext":true,"image":true},"sessionCapabilities":{"list":{},"resume":{}}},"agentInfo":{"name":"qwen-code","title":"Qwen Code","version":"0.24.4"},"protocolVersion":1}}
> {"jsonrpc":"2.0","id":2,"method":"session/new","params":{"cwd":"/workspace","mcpServers":[]}}
< {"id":2,"jsonrpc":"2.0","result":{"models":{"currentModelId":"$runtime|openai|scripted(openai)"},"modes":{"currentModeId":"default"},"sessionId":"e520ae26-63ef-4813-b386-78d5bbb0e905"}}
> {"jsonrpc":"2.0","id":3,"method":"session/prompt","params":{"sessionId":"e520ae26-63ef-4813-b386-78d5bbb0e905","prompt":[{"type":"text","text":"@@main"}]}}
< {"error":{"code":-32603,"data":{"details":"401 the script refuses this request"},"message":"Internal error"},"id":3,"jsonrpc":"2.0"}
close
exit 0
